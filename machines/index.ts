/** `partitur/machines`: the charts as plain XState machines. Nothing here imports from Node. */

export { approvalMachine } from './approval/machine.ts';
export { boardMachine } from './board/machine.ts';
export { callMachine } from './call/machine.ts';
export { extendMachine, withChart, withEffect } from './compose.ts';
export { leadMachine } from './lead/machine.ts';
export { limiterMachine } from './limiter/machine.ts';
export { mergeQueueMachine } from './merge-queue/machine.ts';
export { planGateMachine } from './plan-gate/machine.ts';
export { protocol } from './protocol.ts';
export { runMachine } from './run/machine.ts';
export type { ChartName } from './shared/charts.ts';
export type { ChartDefinition, ProtocolDefinition } from './shared/definition.ts';
export type { Directive } from './shared/outbox.ts';
export type { Signal } from './shared/signals.ts';
export type { ActorSnapshot, View } from './shared/view.ts';
export { shutdownMachine } from './shutdown/machine.ts';
export { subagentMachine } from './subagent/machine.ts';
export { taskMachine } from './task/machine.ts';
export { teamMachine } from './team/machine.ts';
export { teammateMachine } from './teammate/machine.ts';
export { turnMachine } from './turn/machine.ts';
