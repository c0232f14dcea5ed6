export * as choices from './choices.ts';
export type { StartedEffect } from './driver.ts';
export { type GenerateOptions, generatePaths, type ScriptReport } from './generate.ts';
export type { Path, PathStep } from './path.ts';
export { type ReplayedStep, type ReplayOptions, replayPath } from './replay.ts';
export { type ChartSamples, type SampleOptions, samplesOf } from './samples.ts';
export type { ScriptedChoice, ScriptedScenario, Thread } from './scenario.ts';
export { scriptedScenarios } from './scenarios/index.ts';
export { untakenTransitions } from './transitions.ts';
