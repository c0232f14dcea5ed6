import { join } from 'node:path';
import type { Settings } from '../../../machines/shared/settings.ts';
import { LOCAL_SETTINGS } from '../../project/claude-settings.ts';
import type { ProjectFiles } from '../../project/files.ts';
import { loadProject, type Project } from '../../project/project.ts';
import { withProtocolDigest } from '../../project/trust.ts';
import { isUsers, readFollowingLinks, withUserFiles } from '../../project/user-files.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { filesAt, filesOnDisk, ignores } from '../../workspace/project-files.ts';

export interface ProjectSource {
  /** The last commit that no agent had a hand in. Hooks come from it. */
  base: string | null;
  env?: NodeJS.ProcessEnv | undefined;
  /** Stand in for the working tree's files and the user's instructions, but not for their settings. */
  projectFiles?: ProjectFiles | undefined;
  deny?: string[] | undefined;
}

/** The project as a run, `trust` and `doctor` all see it. */
export async function readProject(
  repository: Repository,
  { base, env = process.env, projectFiles, deny }: ProjectSource,
  watch = (files: ProjectFiles) => files,
): Promise<Project> {
  const { root, folder } = repository;
  const own = withUserFiles(filesOnDisk(root), env);
  const files = projectFiles ?? own;

  const settings: ProjectFiles = {
    ...own,
    async read(path) {
      if (isUsers(path)) return own.read(path);

      // A local file that is committed may be part of the change under review.
      const isPrivate = async () => path === LOCAL_SETTINGS && (await ignores(root, path));
      if (projectFiles && !(await isPrivate())) return projectFiles.read(path);

      // People link these from elsewhere. Only rules are taken from them, so a link leaks nothing.
      return readFollowingLinks(path, join(root, path));
    },
  };
  const committed = projectFiles ?? (base ? filesAt(repository, base) : undefined);

  const sources = { settings, committed, deny, root, home: env.HOME };
  return withProtocolDigest(await loadProject(watch(files), folder, sources), root);
}

/** The project for a run that goes on. Files that have gone wrong since must not prevent that. */
export function projectNow(repository: Repository, env: NodeJS.ProcessEnv | undefined) {
  return readProject(repository, { base: repository.head, env }).catch(() => undefined);
}

/** Adds the rules and hooks of Claude Code's settings. Pass a project that trust has been applied to. */
export function withSettingsFiles(settings: Settings, { settingsFiles, hooks }: Project): Settings {
  const merged = (list: 'allow' | 'deny' | 'deniedTools' | 'ask') => [
    ...new Set([...(settings[list] ?? []), ...settingsFiles.flatMap((file) => file[list])]),
  ];
  const deniedTools = merged('deniedTools');
  // They are exceptions to the allow rules beside them.
  const ask = settingsFiles.some(({ allow }) => allow.length > 0) ? merged('ask') : [];

  return {
    ...settings,
    allow: merged('allow'),
    deny: merged('deny'),
    ...(deniedTools.length > 0 && { deniedTools }),
    ...(ask.length > 0 && { ask }),
    ...(hooks.length > 0 && { hooks }),
  };
}
