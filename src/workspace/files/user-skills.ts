import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { deniedPaths } from '../../policy/paths.ts';
import { looksSecret } from '../../project/files.ts';
import { SKILL_FOLDERS, USER_SKILL_FOLDERS } from '../../project/skills.ts';
import { filesOnDisk } from '../project-files.ts';
import type { WorkspaceCall } from '../workspace.ts';
import { assertOpen, type FileScope } from './denied.ts';

type ReadCall = Extract<WorkspaceCall, { name: 'read_file' }>;

/** The folder of the user's own skill that a call reads in, if it does. */
export function userSkillOf(call: WorkspaceCall, places = USER_SKILL_FOLDERS): string | undefined {
  const path = call.name === 'read_file' ? posix.normalize(call.input.path) : '';
  const place = places.find((folder) => path.startsWith(`${folder}/`));
  return place && `${place}/${path.slice(place.length + 1).split('/')[0]}`;
}

/** The same read with the skill's folder for its root, so that nothing else of the home is in reach. */
export async function inUserSkill(call: ReadCall, skill: string, home: string, deny: string[]) {
  const path = posix.normalize(call.input.path);
  const [ofHome, ofSystem] = await Promise.all([
    deniedPaths(deny, 'home'),
    deniedPaths(deny, 'system'),
  ]);
  assertOpen({ root: home, denied: ofHome }, 'read', path.slice(2), path);
  assertOpen({ root: '/', denied: ofSystem }, 'read', join(home, path.slice(2)).slice(1), path);

  return inSkill(call, skill, join(home, skill.slice(2)));
}

/** The same for a skill that only the user's checkout has, since git ignores it. */
export async function inIgnoredSkill(call: WorkspaceCall, checkout: string, worktree: FileScope) {
  const skill = userSkillOf(call, SKILL_FOLDERS);
  if (!skill || call.name !== 'read_file' || existsSync(join(worktree.root, skill)))
    return undefined;
  if (!(await filesOnDisk(checkout).isIgnored?.(`${skill}/SKILL.md`))) return undefined;

  assertOpen(worktree, 'read', posix.normalize(call.input.path));
  return inSkill(call, skill, join(checkout, skill));
}

function inSkill(call: ReadCall, skill: string, folder: string) {
  const path = posix.normalize(call.input.path);
  const main = join(folder, 'SKILL.md');
  if (!existsSync(main) || looksSecret(path)) throw new Error(`${path} is not a skill's file.`);

  // People link a skill's folder, or only its SKILL.md, from wherever they keep it.
  const inner = path.slice(skill.length + 1) || '.';
  const real = realpathSync.native(inner === 'SKILL.md' ? main : folder);
  const [root, name] = inner === 'SKILL.md' ? [dirname(real), basename(real)] : [real, inner];
  return { root, call: { ...call, input: { ...call.input, path: name } } };
}
