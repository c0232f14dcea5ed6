/** The part of the library that also runs in a browser: folds over commits, and reads of them. */

export { all, find, noteOf, runIs, the } from '../../machines/facts/select.ts';
export type { ChartName } from '../../machines/protocol.ts';
export { type Address, at, chartOf, LEAD, listed } from '../../machines/vocabulary/addresses.ts';
export { depthsOf } from '../../machines/vocabulary/graph.ts';
export type { Letter } from '../../machines/vocabulary/mail.ts';
export { headline, listOf } from '../../machines/vocabulary/text.ts';
export type { Block, Entry } from '../../machines/vocabulary/transcript.ts';
export { type ActorRecord, pathOf, stateOf, type View } from '../../machines/vocabulary/view.ts';
export { type Edge, highlight } from '../diagram/highlight.ts';
export type { Outline } from '../diagram/outline.ts';
export { messageOf } from '../errors.ts';
export type { Commit } from '../kernel/commit.ts';
export { World } from '../kernel/world.ts';
export { eventsOf, type RunEvent } from './events.ts';
export { type RequestStatus, requestsOf } from './requests.ts';
export { type MemberStatus, type Status, statusOf, type TaskStatus } from './status.ts';
export { Tally } from './tally.ts';
export { plain } from './text.ts';
