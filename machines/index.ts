/** `partitur/machines`: the charts as plain XState machines. Nothing here imports from Node. */

export { agentTurnMachine } from './agent-turn/machine.ts';
export { approvalMachine } from './approval/machine.ts';
export { boardMachine } from './board/machine.ts';
export { callMachine } from './call/machine.ts';
export type { ChartModules } from './chart-modules.ts';
export { extendMachine, withChart, withEffect } from './compose.ts';
export { finalReviewMachine } from './final-review/machine.ts';
export { leadMachine } from './lead/machine.ts';
export { limiterMachine } from './limiter/machine.ts';
export { mergeQueueMachine } from './merge-queue/machine.ts';
export { meteredCallMachine } from './metered-call/machine.ts';
export { isIn, send, start, startOnce } from './open-types.ts';
export { planGateMachine } from './plan-gate/machine.ts';
export { protocol } from './protocol.ts';
export { runMachine } from './run/machine.ts';
export { at, LEAD, listed, OUTSIDE, RUNTIME, USER } from './shared/addresses.ts';
export type { ChartName, Charts, StateOf } from './shared/charts.ts';
export type {
  ChartDefinition,
  EffectDefinition,
  HandlerContext,
  ProtocolDefinition,
} from './shared/definition.ts';
export type { Notes } from './shared/notes.ts';
export type { Directive } from './shared/outbox.ts';
export { answer, keep, mail, outbox, publish, refuse, spawn } from './shared/outbox.ts';
export { all, find, noteOf, settingsOf, the } from './shared/select.ts';
export type { Signal } from './shared/signals.ts';
export type { ActorSnapshot, View } from './shared/view.ts';
export { stateOf } from './shared/view.ts';
export { and, type Chosen, not, or, withEvent } from './shared/with-event.ts';
export { shutdownMachine } from './shutdown/machine.ts';
export { subagentMachine } from './subagent/machine.ts';
export { taskMachine } from './task/machine.ts';
export { teamMachine } from './team/machine.ts';
export { teammateMachine } from './teammate/machine.ts';
export { turnMachine } from './turn/machine.ts';
