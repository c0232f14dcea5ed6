// What the command line and the page need beyond the manual. The published types leave it out.

/** @internal */
export { messageOf } from '../../machines/shared/errors.ts';
/** @internal */
export { headline, listOf } from '../../machines/shared/text.ts';
/** @internal */
export { changedCharts, drawCharts } from '../diagram/diagrams.ts';
/** @internal */
export { readReply, textOf } from '../model/reply.ts';
/** @internal */
export { packagePath } from '../package-root.ts';
/** @internal */
export { chartsIn } from '../run/protocol/choose.ts';
/** @internal */
export { plain, revealed } from '../views/text.ts';
