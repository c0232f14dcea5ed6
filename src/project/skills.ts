import * as z from 'zod';
import { headline } from '../../machines/shared/text.ts';
import type { ProjectFiles } from './files.ts';
import { splitFrontMatter } from './front-matter.ts';
import { checked, readText, skippingFaults, type Warn } from './reading.ts';

export const SKILL_FOLDERS = ['.agents/skills', '.claude/skills'];
export const USER_SKILL_FOLDERS = SKILL_FOLDERS.map((folder) => `~/${folder}`);
const MAX_SKILLS = 200;
const MAX_DESCRIPTION = 1024;

const fieldsSchema = z.object({
  description: z.string('is missing').trim().min(1, 'must not be blank'),
  disablemodelinvocation: z.stringbool().optional(),
});

/** One line for each skill, for a prompt. An agent reads the rest when it needs it. */
export async function listSkills(files: ProjectFiles, warn: Warn): Promise<string> {
  const lineByName = new Map<string, string>();

  for (const folder of [...SKILL_FOLDERS, ...(files.hasUsers ? USER_SKILL_FOLDERS : [])]) {
    for (const name of ((await skippingFaults(files.list(folder), warn)) ?? []).sort()) {
      if (lineByName.has(name)) continue;

      const path = `${folder}/${name}/SKILL.md`;
      const description = await skippingFaults(describe(files, path), warn);
      if (description) lineByName.set(name, `- ${path}: ${description}`);
    }
  }

  const lines = [...lineByName.values()];
  if (lines.length > MAX_SKILLS) warn(`Only the first ${MAX_SKILLS} skills are listed to agents.`);
  if (lines.length === 0) return '';

  const heading = 'Skills. Before work that one describes, read its file:';
  return [heading, ...lines.slice(0, MAX_SKILLS)].join('\n');
}

async function describe(files: ProjectFiles, path: string): Promise<string | undefined> {
  const text = await readText(files, path);
  if (text === undefined) return undefined;

  const fields = checked(path, fieldsSchema, (await splitFrontMatter(path, text))?.fields ?? {});
  if (fields.disablemodelinvocation) return undefined;

  return headline(fields.description.replace(/\s+/g, ' '), MAX_DESCRIPTION);
}
