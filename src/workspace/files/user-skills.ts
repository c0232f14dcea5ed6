import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { deniedPaths } from '../../policy/paths.ts';
import { looksSecret } from '../../project/files.ts';
import { USER_SKILL_FOLDERS } from '../../project/skills.ts';
import type { WorkspaceCall } from '../workspace.ts';
import { assertOpen } from './denied.ts';

type ReadCall = Extract<WorkspaceCall, { name: 'read_file' }>;

/** The folder of the user's own skill that a call reads in, if it does. */
export function userSkillOf(call: WorkspaceCall): string | undefined {
  const path = call.name === 'read_file' ? posix.normalize(call.input.path) : '';
  const place = USER_SKILL_FOLDERS.find((folder) => path.startsWith(`${folder}/`));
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

  const folder = join(home, skill.slice(2));
  const main = join(folder, 'SKILL.md');
  if (!existsSync(main) || looksSecret(path)) throw new Error(`${path} is not a skill's file.`);

  // People link a skill's folder, or only its SKILL.md, from wherever they keep it.
  const inner = path.slice(skill.length + 1) || '.';
  const real = realpathSync.native(inner === 'SKILL.md' ? main : folder);
  const [root, name] = inner === 'SKILL.md' ? [dirname(real), basename(real)] : [real, inner];
  return { root, call: { ...call, input: { ...call.input, path: name } } };
}
