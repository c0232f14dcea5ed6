/** The library. The command line and the web page are its clients. */

export type { ChartModules } from '../machines/chart-modules.ts';
export type { EffectClass } from '../machines/shared/calls.ts';
export type { ProtocolDefinition } from '../machines/shared/definition.ts';
export { BlockedError, type ErrorCode, UsageError } from '../machines/shared/errors.ts';
export type { Outcome, PauseReason, Question } from '../machines/shared/events.ts';
export type { Letter } from '../machines/shared/mail.ts';
export type { Settings } from '../machines/shared/settings.ts';
export type { Worker, WorkerOptions } from './cluster/worker.ts';
export type { WorkerSummary } from './cluster/workers.ts';
export { diagrams } from './diagram/diagrams.ts';
export { activeStates, type Edge, highlight } from './diagram/highlight.ts';
export type { Diagram, Outline } from './diagram/outline.ts';
export type { JournalRecord, Move } from './kernel/record.ts';
export * from './library/internal.ts';
export * from './library/jobs.ts';
export * from './library/runs.ts';
export * from './library/traces.ts';
export type {
  Conversation,
  ReplyPart,
  ToolDefinition,
  Turn,
  UserPart,
} from './model/conversation.ts';
export type { Model, ModelRequest, ModelResponse } from './model/model.ts';
export type { MessagesClient } from './model/providers/index.ts';
export type { ConfigInput } from './project/config.ts';
export { type Command, commandSchema } from './run/commands.ts';
export type { ContinueOptions } from './run/continue.ts';
export type { MessageBus } from './run/message-bus.ts';
export type { LocateOptions, ResumeOptions, StartOptions } from './run/options.ts';
export type { Preview } from './run/preview.ts';
export type { Run } from './run/run.ts';
export { inspectTrust, type Trust, trustProject } from './run/settings/trust.ts';
export { StoredRun } from './run/stored-run.ts';
export type { TeammateManager } from './run/teammate-manager.ts';
export type { Journal, JournalStore } from './store/journal.ts';
export { type CustomTool, defineTool, type ToolContext } from './tools/custom.ts';
export type { MemberInput, TaskInput } from './tools/schemas.ts';
export type { Tool } from './tools/tool.ts';
export { eventsOf, type RunEvent } from './views/events.ts';
export type { RequestStatus } from './views/requests.ts';
export { exitCodeOf, type MemberStatus, type Status, type TaskStatus } from './views/status.ts';
export type { Workspace } from './workspace/workspace.ts';
