/** The part of the library that also runs in a browser: folds over records, and reads of them. */

export {
  type Address,
  at,
  chartOf,
  LEAD,
  listed,
  RUNTIME,
  USER,
} from '../../machines/shared/addresses.ts';
export type { ChartName } from '../../machines/shared/charts.ts';
export { messageOf } from '../../machines/shared/errors.ts';
export { depthsOf } from '../../machines/shared/graph.ts';
export { DEAD_LETTERS, type Letter } from '../../machines/shared/mail.ts';
export { all, find, noteOf, runIs, settingsOf, the } from '../../machines/shared/select.ts';
export { headline, listOf, shellQuoted } from '../../machines/shared/text.ts';
export type { Entry } from '../../machines/shared/transcript.ts';
export {
  type ActorSnapshot,
  isIn,
  pathOf,
  stateOf,
  type View,
} from '../../machines/shared/view.ts';
export * from '../diagram/highlight.ts';
export * from '../diagram/outline.ts';
export type { JournalRecord } from '../kernel/record.ts';
export { World } from '../kernel/world.ts';
export type { ReplyPart } from '../model/conversation.ts';
export { readReply } from '../model/reply.ts';
export type { FileChange } from '../workspace/git/file-changes.ts';
export { failuresIn } from '../workspace/shell/shorten.ts';
export { type Cap, capsOf } from './caps.ts';
export { eventsOf, type RunEvent } from './events.ts';
export { awaitsTheUser, pauseOf, type RequestStatus, requestsOf } from './requests.ts';
export { type Exchange, FIRST_PARTICIPANTS, labelOf, Sequence } from './sequence.ts';
export { isDone, type MemberStatus, type Status, statusOf, type TaskStatus } from './status.ts';
export { Tally } from './tally.ts';
export { plain, revealed } from './text.ts';
