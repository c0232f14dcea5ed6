// What the command line and the page need beyond the manual. The published types leave it out.

/** @internal */
export { messageOf } from '../../machines/shared/errors.ts';
/** @internal */
export { clip, headline, listOf } from '../../machines/shared/text.ts';
/** @internal */
export { hasRemote, type NewCommits, newCommitsOf } from '../delivery/standing.ts';
/** @internal */
export { cautions, checkWords, flakeWords } from '../delivery/verdict.ts';
/** @internal */
export { changedCharts, drawCharts, foldedChart } from '../diagram/diagrams.ts';
/** @internal */
export { reportFormatOf } from '../jobs/report.ts';
/** @internal */
export { readReply, textOf } from '../model/reply.ts';
/** @internal */
export { packagePath } from '../package-root.ts';
/** @internal */
export { aboutSetting, checkFlag } from '../project/flag-values.ts';
/** @internal */
export { OwnerLostError } from '../run/control-socket.ts';
/** @internal */
export { type History, openHistory } from '../run/history.ts';
/** @internal */
export { chartsIn } from '../run/protocol/choose.ts';
/** @internal */
export { newRunId } from '../store/home.ts';
/** @internal */
export { awaitsTheUser, requestsOf } from '../views/requests.ts';
/** @internal */
export { reviewLines } from '../views/review.ts';
/** @internal */
export { sequenceLines } from '../views/sequence-mermaid.ts';
/** @internal */
export { isDone } from '../views/status.ts';
/** @internal */
export { plain, revealed } from '../views/text.ts';
/** @internal */
export { attachableFiles, withAttachments, withoutAttachments } from '../workspace/attachments.ts';
/** @internal */
export { runToOffer } from './terminal.ts';
