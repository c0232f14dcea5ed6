import * as z from 'zod';
import { EFFORTS } from '../../machines/shared/model.ts';
import { modelId } from '../../machines/shared/model-ids.ts';
import type { ToolLimits } from '../../machines/shared/roles.ts';
import type { ProjectFiles } from './files.ts';
import { splitFrontMatter } from './front-matter.ts';
import { markdownFiles } from './markdown-files.ts';
import { checked, readText, skippingFaults, type Warn } from './reading.ts';
import { toolLimits } from './role-tools.ts';
import { isUsers, USER_FOLDER } from './user-files.ts';

export interface Role extends ToolLimits {
  name: string;
  description: string;
  prompt: string;
  /** Undefined for the run's own model. */
  model?: string;
  /** From the user's own folder, so its model needs no trust. */
  isUsers?: boolean;
}

const DIRECTORY = '.claude/agents';
const MAX_ROLES = 500;

/** A name with its pattern, if it has one: commas and spaces inside the brackets do not divide. */
const TOOL_ENTRY = /[^\s,;(]+(?:\([^)]*\))?/g;

const required = z
  .string({ error: ({ input }) => (input === undefined ? 'is missing' : 'must be text') })
  .trim()
  .min(1, 'must not be blank');

const toolList = z
  .union([z.string(), z.array(z.string())], 'must be a list of tools, such as "Read, Grep"')
  .transform((list) => (list === '' ? undefined : (String(list).match(TOOL_ENTRY) ?? [])))
  .optional();

const fieldsSchema = z.object({
  // As the Lead will write it: on one line, with nothing that it cannot see.
  name: required
    .transform((name) => name.normalize().replace(/[\p{C}\s]+/gu, ' '))
    .pipe(required.max(64)),
  description: required,
  tools: toolList,
  allowedtools: toolList,
  disallowedtools: toolList,
  model: z.string('must be a model id or alias').trim().optional(),
  effort: z.unknown().optional(),
});

/** The roles of the repository, then of the user. Of two with one name, the first counts. */
export async function loadRoles(files: ProjectFiles, warn: Warn): Promise<Role[]> {
  const paths = await markdownFiles(files, DIRECTORY, warn);
  if (files.hasUsers) paths.push(...(await markdownFiles(files, `${USER_FOLDER}/agents`, warn)));
  if (paths.length > MAX_ROLES) {
    warn(`There are over ${MAX_ROLES} roles. ${paths[MAX_ROLES]} and the rest were left out.`);
  }

  const roles: Role[] = [];
  const pathByName = new Map<string, string>();
  for (const path of paths.slice(0, MAX_ROLES)) {
    const role = await skippingFaults(loadRole(files, path, warn), warn);
    if (!role) continue;

    const other = pathByName.get(role.name.toLowerCase());
    if (other) {
      // A repository may replace a role of the user's on purpose.
      if (isUsers(other) === isUsers(path))
        warn(`Left out: ${path}: name: ${other} has the same name.`);
    } else {
      pathByName.set(role.name.toLowerCase(), path);
      roles.push(role);
    }
  }
  return roles;
}

async function loadRole(files: ProjectFiles, path: string, warn: Warn): Promise<Role | undefined> {
  const parts = await splitFrontMatter(path, (await readText(files, path)) ?? '');
  if (!parts) {
    if (!/\/readme\.md$/i.test(path)) warn(`${path} has no front matter, so it is not a role.`);
    return undefined;
  }

  const fields = checked(path, fieldsSchema, parts.fields, 'INVALID_PROJECT');
  const limits = toolLimits(
    fields.tools ?? fields.allowedtools,
    fields.disallowedtools,
    (warning) => warn(`${path}: ${warning}`),
  );

  const effort = EFFORTS.find((level) => level === String(fields.effort).trim().toLowerCase());
  if (fields.effort && !effort)
    warn(`${path}: effort is left out. Use one of: ${EFFORTS.join(', ')}.`);

  return {
    name: fields.name,
    description: fields.description,
    prompt: parts.body,
    ...limits,
    model: modelOf(fields.model),
    ...(effort && { effort }),
    ...(isUsers(path) && { isUsers: true }),
  };
}

function modelOf(written = ''): string | undefined {
  const alias = written.toLowerCase().replace(/\[1m\]$/, '');
  if (alias === '' || alias === 'inherit') return undefined;
  return modelId(written);
}
