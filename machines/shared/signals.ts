import type { Address } from './addresses.ts';
import type { BrokenFile } from './batch-files.ts';
import type { ActionCall, CallBase, Caller, ToolOutput, Verdict } from './calls.ts';
import type { PauseReason, Question } from './events.ts';
import type { HookOutcome } from './hooks.ts';
import type { Cost, Reservation } from './ledger.ts';
import type { Draft } from './mail.ts';
import type { Bill, Fault, ModelCall } from './model.ts';
import type { ProviderName } from './model-ids.ts';
import type { NewRules, Notes } from './notes.ts';
import type { GoalReview } from './review.ts';
import type { Settings } from './settings.ts';
import type { Block, Entry } from './transcript.ts';
import type {
  CatchUp,
  Caveat,
  CheckReport,
  Claimant,
  Proposal,
  Rejection,
  RestoredReport,
  Revert,
  Submission,
  TaskChanges,
  TaskSpec,
  TestChanges,
} from './work.ts';

type Bare = Record<never, never>;
type Words = Pick<Draft, 'content' | 'metadata'>;

/** What agents, programs and the user can ask for. Each request gets exactly one ANSWER. */
interface Requests {
  /** `forbidden` lists the checks that the user's rules would not let run. */
  CREATE_TASKS: { tasks: TaskSpec[]; forbidden: string[] };
  UPDATE_TASK: {
    task: string;
    changes: TaskChanges;
    action: 'cancel' | 'retry' | 'release' | null;
    mayChange?: string[];
    replacedBy?: string[];
  };
  PROPOSE: { proposal: Proposal };
  SPAWN: { name: string; prompt: string; task: string | null };
  DECIDE: { approve: boolean; feedback: string | null; remember: boolean };
  SEND: Words & { to: string; quiet?: boolean; interrupt?: boolean };
  BROADCAST: Words;
  /** The oldest `limit` letters, or all. */
  READ_MAIL: { limit?: number };
  /** From the Lead, `text` is what it tells the user, and `besideNews` that it has a result to read. */
  END_TURN: { text?: string; besideNews?: boolean; givesUp?: boolean };
  CLAIM_TASK: { task: string };
  /** `besideAFailure` says that a write, an edit or a command of the same response failed. */
  COMPLETE: { result: string; commitMessage?: string; besideAFailure?: boolean };
  FAIL: { reason: string };
  REQUEST_PLAN: Bare;
  SUBMIT_PLAN: { plan: string };
  REQUEST_SHUTDOWN: Bare;
  RESPOND: { approve: boolean; reason: string | null };
  SUBMIT_REVIEW: { review: GoalReview };
  REQUIRE_REVIEW: Bare;
  /** A patient stop waits for the final verdict, however long the check takes. */
  STOP_RUN: { isPatient?: boolean };
  /** Merges in what the user's branch has gained, or else what `from` has. */
  CATCH_UP: { from: string | null };
  UNDO_TASK: { task: string };

  // These are made by one actor of another.
  CLAIM: { claimant: Claimant };
  AMEND: { changes: TaskChanges };
  RETRY: { changes: TaskChanges };
  RELEASE: { changes: TaskChanges };
  CANCEL_TASK: Bare;
}

/** What an agent program asks of its turn, while it has a prompt. */
interface ProgramRequests {
  CALL_MODEL: ModelCall;
  /** `reply` shows the call in its transcript. A request for permission has none. */
  CALL_TOOL: { call: Exclude<ToolCall, { kind: 'subagent' }>; reply?: Block[] };
}

/** What effects report. LOST stands in for the outcome of one that a crash cut off. */
interface EffectResults {
  LOST: Bare;
  PREPARED: Bare;
  REPLIED: {
    content: Block[];
    text: string;
    calls: ToolCall[];
    continues: boolean;
    bill: Bill;
    /** What the agent's previous response brought. Absent if it only waited, or nobody knows. */
    lastStep?: 'new' | 'repeated';
    /** The fewest tokens that the prompt can have gained since the last reply. */
    leastAdded?: number;
    /** The size of the conversation with this reply, if the server reported no usage. */
    promptBytes?: number;
    /** The shortened conversation that this replies to. */
    restart?: { text: string; summarised: boolean };
  };
  FAULTED: { fault: Fault; bill: Bill };
  /** `bytes` is the size of the shortened conversation. */
  COMPACTED: Notes['compaction'] & { bytes: number; bill: Bill };
  /** The agent program has ended, and every process that it started. */
  PROMPTED: { text: string; error?: string };
  FORWARDED: { bill: Bill; fault?: Fault };
  HOOKED: HookOutcome;
  JUDGED: Verdict;
  FINISHED: ToolOutput;
  LEASE_OPENED: Bare;
  COMMITTED: { submission: Submission };
  /** `excerpts` has the marked lines of those conflicts that have few enough. */
  SYNCED: { conflicts: string[]; excerpts?: { file: string; text: string }[] };
  LEASE_CLOSED: { savedRef: string | null };
  MERGED: { candidate: string; merged: string[]; conflicts: { task: string; files: string[] }[] };
  CHECKED: {
    /** The run's own check, if it has one. */
    run: CheckReport | null;
    /** The first task check that failed. */
    failure: CheckReport | null;
    restored?: RestoredReport;
    testChanges?: TestChanges;
    /** A task changed a file that it was allowed to, so there may be fewer tests. */
    usesAGrant?: boolean;
    /** The final verdict has yet to run the check without the team's new tests. */
    hasUntriedTests?: boolean;
    /** The run's check on the user's own commit, where that is needed to tell whose a failure is. */
    base?: CheckReport;
  };
  COMPARED: { result: CatchUp };
  REVERTED: { result: Revert };
  /** The first of the commands that the user's rules do not let run. */
  CHECKS_JUDGED: { forbidden: string | null };
  RECHECKED: { broken: BrokenFile[] };
  REF_MOVED: Bare;
  BRIEFED: { text: string; unread?: string[] };
}

/** What actors tell each other, and what the host tells them. */
interface Messages {
  /** Every mailbox is empty. Charts that watch the whole team take their turn now. */
  SETTLED: Bare;
  /** An actor's first message. */
  OPEN: Bare;
  ANSWER: ToolOutput & { call: string };

  // To the run.
  START: { goal: string; settings: Settings };
  RESUME: { settings: Settings; elapsedMs: number };
  CONTINUE: { settings: Settings; elapsedMs: number };
  NEW_BASE: { base: string };
  /** From the run, to those who had closed with it. */
  REOPEN: { hasNewMeans: boolean };
  /** A newer release has taken the run over. */
  UPGRADED: NewRules & { version: number };
  PAUSE: { reason: PauseReason; message: string };
  /** `isRead` says that a person saw these commands, and not only that `--team` covers the team. */
  ADOPT: Pick<Settings, 'setup' | 'check'> & { isRead: boolean };
  /** A set-up failed after the sandbox kept it from this host. */
  HOST_REFUSED: { host: string };
  /** The user allows a pattern for the rest of the run. The run passes it on to all who ask. */
  ALLOW: { rule: string; forSetup?: boolean };
  /** A member was stopped in a loop. */
  LOOPED: Bare;
  PROGRESS: Bare;
  RECONSIDER: Bare;

  // To and from the limiter.
  SET_DEADLINE: { remainingMs: number | null };
  GRANTED: { reservation: Reservation };
  SPENT: Cost & { reservation: Reservation; served: boolean };
  UNMETERED: Bare;
  THROTTLED: { ms: number; model: string };
  HOLD_OVER: { provider: ProviderName };

  // To the merge queue.
  HURRY: Bare;
  OUT_OF_TIME: Bare;

  // To a member.
  MAIL: { draft: Draft; interrupt?: boolean };
  MAIL_WAITING: Bare;
  DISMISS: { outcome: 'approved' | 'forced' };

  // To and from a turn.
  /** With a new task, `needed` is how many tokens of the history that task is likely to use. */
  TELL: { text: string; needed?: number };
  RESTART: { text: string; keepsUnanswered?: true };
  WAKE: Bare;
  RESUMED: Bare;
  INTERRUPT: Bare;
  STOP: Bare;
  WAIT: { on: string };
  CANCEL: Bare;
  TURN_ENDED: { text: string; justAsked: boolean; hasCalledTools: boolean };
  TURN_FAILED: { reason: string };
  TURN_STOPPED: Bare;

  // To the turn of an agent program.
  /** The program has taken the prompt into this session. */
  HEARD: { session: string };
  /** What it says that it did. `digest` stands for a call together with its result. */
  REPORTED: {
    entries: Entry[];
    began?: { id: string; tool: string; summary: string };
    ended?: { id: string; digest: string; isError: boolean };
  };
  CALL_ENDED: { mostPrompt: number; fault: Fault | null };
  CALL_REFUSED: Bare;

  // To and from a teammate.
  JOIN: { prompt: string; task: string | null; asker: Caller };
  JOINED: { name: string };
  OFFER: { task: string };
  NO_WORK: Bare;
  NUDGE: Bare;
  ASSIGNED: { task: string };
  LEASED: Bare;
  LEASE_REVOKED: { reason: string };
  TASK_ENDED: Bare;

  // To a task.
  PREREQUISITE_CHANGED: Bare;
  DEEPEN: { depth: number };
  ABANDON: { reason: string };
  CHARGE: { usd: number };
  OWNER_LEFT: Bare;
  /** Its worktree was gone, and the host has made it again from the work that was saved. */
  REBUILT: Bare;
  REJECTED: { rejection: Rejection };
  /** A task that is ahead in the line has to settle this file first. */
  DEFER: { behind: string; file: string };
  PROCEED: Bare;
  /** Others no longer wait for it. */
  LAPSE: Bare;
  LANDING: Bare;
  UNDO: Bare;
  UNDONE: Bare;
  UNDO_REFUSED: Bare;
  LANDED: { commit: string; caveat?: Caveat | null };

  // To a plan gate.
  REQUIRE: Bare;
  OVERLOOKED: Bare;
  CLOSE: Bare;

  // To and from an approval.
  ASK: { question: Question };
  PERMITTED: { digest: string };
  DENIED: { text: string };
  USED: Bare;

  // To and from a shutdown request.
  CONSENT: Bare;
  INSIST: { by: string };
  SHUTDOWN_REJECTED: Bare;
}

type Union<Table> = { [Type in keyof Table]: { type: Type } & Table[Type] }[keyof Table];

/** A request before the runtime has added its caller. */
export type Request = Union<Requests> | Union<ProgramRequests>;

/** What a tool can stand for. Snapshots hold these, so none may hold a tool call in turn. */
export type ToolRequest = Union<Requests>;

type AnySignal = (Request & { caller: Caller }) | Union<EffectResults> | Union<Messages>;

export type Signal<Type extends AnySignal['type'] = AnySignal['type']> = Extract<
  AnySignal,
  { type: Type }
>;

/** A signal that a protocol adds. */
export interface OwnSignal {
  type: string;
  [field: string]: unknown;
}

/** A signal as a chart receives it: with the facts that its guards read. */
export type Delivered<Type extends Signal['type'], Facts> = Signal<Type> & { facts: Facts };

/** A model's tool call, parsed. Bulky arguments stay in the transcript. */
export type ToolCall =
  | ActionCall
  | (CallBase & { kind: 'request'; to: Address; request: ToolRequest })
  | (CallBase & { kind: 'subagent'; prompt: string })
  | (CallBase & { kind: 'invalid'; error: string });
