/** The library. The command line and the web page are its clients. */

export type { EffectClass } from '../machines/vocabulary/calls.ts';
export type { Outcome, PauseReason, Question } from '../machines/vocabulary/events.ts';
export type { Letter } from '../machines/vocabulary/mail.ts';
export type { Settings } from '../machines/vocabulary/settings.ts';
export { headline, listOf } from '../machines/vocabulary/text.ts';
export { standBy } from './cluster/standby.ts';
export type { Worker, WorkerOptions } from './cluster/worker.ts';
export { type Diagram, diagrams } from './diagram/diagrams.ts';
export { activeStates, type Edge, highlight } from './diagram/highlight.ts';
export type { Outline } from './diagram/outline.ts';
export { BlockedError, messageOf, UsageError } from './errors.ts';
export * from './jobs/index.ts';
export type { Commit, Move } from './kernel/commit.ts';
export type { MessagesClient } from './model/messages-api.ts';
export type { Model, ModelOutcome, ModelRequest } from './model/model.ts';
export type { ConfigInput } from './project/config.ts';
export { inspectTrust, type Trust, trustProject } from './project/consent.ts';
export { type Command, commandSchema } from './run/commands.ts';
export type { MessageBus } from './run/message-bus.ts';
export type { LocateOptions, ResumeOptions, StartOptions } from './run/options.ts';
export { type Preview, previewRun } from './run/preview.ts';
export { resumeRun } from './run/resume.ts';
export type { Run } from './run/run.ts';
export { startRun } from './run/start.ts';
export { openRun, StoredRun } from './run/stored-run.ts';
export type { TeammateManager } from './run/teammate-manager.ts';
export type { Journal, JournalStore } from './store/journal.ts';
export { type CustomTool, defineTool, type ToolContext } from './tools/custom.ts';
export type { MemberInput, TaskInput } from './tools/schemas.ts';
export type { Tool } from './tools/tool.ts';
export { eventsOf, type RunEvent } from './views/events.ts';
export type { RequestStatus } from './views/requests.ts';
export { exitCodeOf, type MemberStatus, type Status, type TaskStatus } from './views/status.ts';
export { plain } from './views/text.ts';
export type { Workspace } from './workspace/workspace.ts';

/** Loaded on demand, so that a real run does not pay for the scripted model. */
export async function startDemo(...args: Parameters<typeof import('./demo/demo.ts').startDemo>) {
  return (await import('./demo/demo.ts')).startDemo(...args);
}

/** Loaded on demand, as most programs stay on one machine. */
export async function startWorker(options: import('./cluster/worker.ts').WorkerOptions) {
  return (await import('./cluster/worker.ts')).startWorker(options);
}
