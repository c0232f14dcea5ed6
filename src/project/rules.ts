import * as z from 'zod';
import type { ProjectFiles } from './files.ts';
import { splitFrontMatter } from './front-matter.ts';
import { markdownFiles } from './markdown-files.ts';
import { checked, readText, skippingFaults, type Warn } from './reading.ts';

export const RULES_FOLDER = '.claude/rules';
export const USER_RULES_FOLDER = `~/${RULES_FOLDER}`;

/** A file of instructions, and the globs of the files that it is for. With none, it is for all. */
export interface RuleFile {
  path: string;
  globs: string[];
}

/** A comma inside braces does not divide. */
const GLOB = /(?:\{[^}]*\}|[^,])+/g;

const fieldsSchema = z.object({
  paths: z.union([z.string(), z.array(z.string())], 'must be a list of globs').default([]),
});

export async function loadRules(
  files: ProjectFiles,
  warn: Warn,
  folder = RULES_FOLDER,
): Promise<RuleFile[]> {
  // All at once, so that the files of a commit share their git processes.
  const rules = (await markdownFiles(files, folder, warn)).map(async (path) => {
    const globs = await skippingFaults(globsOf(files, path), warn);
    return globs ? [{ path, globs }] : [];
  });
  return (await Promise.all(rules)).flat();
}

async function globsOf(files: ProjectFiles, path: string): Promise<string[]> {
  const parts = await splitFrontMatter(path, (await readText(files, path)) ?? '');
  const { paths } = checked(path, fieldsSchema, parts?.fields ?? {});

  return (String(paths).match(GLOB) ?? []).map((glob) => glob.trim()).filter(Boolean);
}
