export { withChart } from '../../machines/compose.ts';
export { guardsOf, withGuardForced } from './charts.ts';
export type { Invariant } from './invariants/invariant.ts';
export type { ScenarioReport, TraceStep, VerifyReport, Violation } from './report.ts';
export type { Scenario, Use } from './scenario.ts';
export { scenarios } from './scenarios/index.ts';
export { type SimulateOptions, type SimulationReport, simulate } from './simulate.ts';
export type { State, Transition } from './state.ts';
export { type VerifyOptions, verify } from './verify.ts';
