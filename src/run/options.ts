import type { BatchFile } from '../../machines/shared/batch-files.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { Model } from '../model/model.ts';
import type { MessagesClient } from '../model/providers/index.ts';
import type { ConfigInput } from '../project/config.ts';
import type { ProjectFiles } from '../project/files.ts';
import type { Project } from '../project/project.ts';
import type { JournalStore } from '../store/journal.ts';
import type { MemberInput, TaskInput } from '../tools/schemas.ts';
import type { Tool } from '../tools/tool.ts';
import type { RunEvent } from '../views/events.ts';
import type { LocalWorkspaceOptions } from '../workspace/local-workspace.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Beginning } from './beginning.ts';
import type { Frozen } from './frozen.ts';

/** Says which run is meant. */
export interface LocateOptions {
  /** A folder in the repository. By default, the working directory. */
  cwd?: string;
  /** A run's id, or its beginning. By default, the repository's latest run. */
  run?: string;
  /** Where `PARTITUR_HOME` and the model's key and URL are read. By default, the process's. */
  env?: NodeJS.ProcessEnv;
  /** Replaces the journal in the run's folder. */
  journal?: JournalStore<JournalRecord>;
  /**
   * The charts to run, or the path of a module whose default export they are. By default, the
   * built-in ones for a new run, and for a stored run the file that it recorded.
   */
  protocol?: ProtocolDefinition | string;
}

export interface ResumeOptions extends LocateOptions {
  /** Settings, under the names of `partitur.json`. They override the stored ones. */
  config?: ConfigInput;
  /** `manual` keeps the run open until `stop`. By default, only a program's own run is. */
  ending?: Settings['ending'];
  /** A person is here, so requests wait for an answer. Unlike `onAsk`, it ends with this process. */
  attended?: boolean;
  /** Keeps ownership while paused, so that `run.resume()` can go on in this process. */
  stayOpen?: boolean;
  /** A resumed run needs the same tools again. */
  tools?: Tool[];

  /** Any client of the SDK family, such as Bedrock's or Vertex's. */
  client?: MessagesClient;
  /** Replaces the Messages API altogether. */
  model?: Model;
  /** Replaces the workspace on this machine. */
  workspace?: (options: LocalWorkspaceOptions) => Workspace | Promise<Workspace>;

  /** Hears every event, from the very first. */
  onEvent?: (event: RunEvent) => void;
  /** Hears what was left out of the run, and why. */
  onWarning?: (warning: string) => void;
}

export interface StartOptions extends Omit<ResumeOptions, 'run'> {
  goal?: string;
  /** With `program` there is no Lead model: the caller makes the tasks and reads the Lead's mail. */
  lead?: Settings['lead'];
  /** Tasks and teammates that exist from the first record. Naming them here approves them. */
  tasks?: TaskInput[];
  teammates?: (MemberInput & { prompt: string; task_id?: string })[];

  /** The commit to start from. By default, HEAD. */
  base?: string;
  /** Starts from the files as they are now. The index, the stash and the files are not touched. */
  includeUnsaved?: boolean;
  /** Where instructions, roles and settings are read. By default, the working tree. */
  projectFiles?: ProjectFiles;
  /** Trusts the repository's commands and permissions for this run. */
  trust?: boolean;
  /** Whether the files that `.worktreeinclude` names are copied into worktrees. By default, yes. */
  copyIncludes?: boolean;

  /** @internal An editor needs the id before the run has begun. */
  id?: string;
  /** @internal */
  recipe?: Recipe;
}

/** What a ready-made job adds to the options that any program has. */
export interface Recipe {
  job: NonNullable<Frozen['job']>;
  /** It runs none of the code, so it has no use for commands. */
  onlyReads?: boolean;
  beginning?: Beginning;
  batchFiles?: BatchFile[];
  /** Stand in for the defaults and the repository's settings. */
  settings?: Settings;
  adaptProject?: (project: Project) => Project;
}

/** The options that a ready-made job leaves to its caller. */
export type JobOptions = Omit<ResumeOptions, 'run' | 'ending'> & Pick<StartOptions, 'trust'>;
