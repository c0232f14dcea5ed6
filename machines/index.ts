/** `partitur/machines`: the charts as plain XState machines. Nothing here imports from Node. */

export { approvalMachine } from './approval.ts';
export { boardMachine } from './board.ts';
export { callMachine } from './call.ts';
export { leadMachine } from './lead.ts';
export { limiterMachine } from './limiter.ts';
export { mergeQueueMachine } from './merge-queue.ts';
export { planGateMachine } from './plan-gate.ts';
export { type ChartName, protocol } from './protocol.ts';
export { runMachine } from './run.ts';
export { shutdownMachine } from './shutdown.ts';
export { subagentMachine } from './subagent.ts';
export { taskMachine } from './task.ts';
export { teamMachine } from './team.ts';
export { teammateMachine } from './teammate.ts';
export { turnMachine } from './turn.ts';
export type { ChartDefinition, ProtocolDefinition } from './vocabulary/definition.ts';
export type { Directive } from './vocabulary/outbox.ts';
export type { Signal } from './vocabulary/signals.ts';
export type { ActorRecord, View } from './vocabulary/view.ts';
