import { createHash } from 'node:crypto';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { isAgent } from '../../machines/shared/agents.ts';
import { providerOf } from '../../machines/shared/model-ids.ts';
import { isListedClaude } from '../catalogue.ts';
import { makePrivateDirectory } from '../store/disk.ts';
import { repositoryKey } from '../store/home.ts';
import { readJsonFile, writeJsonFile } from '../store/json-file.ts';
import type { Config } from './config.ts';
import type { Project } from './project.ts';
import type { Role } from './roles.ts';
import { limitsOfSettings, permissionsOfSettings, withoutPermissions } from './settings-trust.ts';

/** Settings that run nothing and widen nothing. Any other, one added later included, needs trust. */
const HARMLESS: (keyof Config)[] = [
  '$schema',
  'deny',
  'protect',
  'effort',
  'leadEffort',
  'onAsk',
  'planReviewer',
];

/** Several versions are remembered, so that switching branches does not ask again. */
const REMEMBERED_VERSIONS = 20;

const recordSchema = z.object({ digests: z.array(z.string()) });

/** Whether a repository may name this model unasked: it has a price, at a provider in use. */
export type MayName = (model: string) => boolean;

/** All that would run a command, choose a provider or widen a permission or a cap, a line each. */
export function sensitiveParts(project: Project, mayName: MayName = isListedClaude): string[] {
  const { config, protocolDigest, mcpServers, roles } = project;
  const settings = Object.entries(config)
    .filter((setting) => !isHarmless(setting, mayName))
    .map(([name, value]) => `partitur.json ${name}: ${visible(value)}`);
  const servers = Object.entries(mcpServers).map(
    ([name, server]) => `.mcp.json ${visible(name)}: ${visible(server)}`,
  );
  const models = roles
    .filter((role) => choosesAProvider(role, mayName))
    .map(({ name, model }) => `the role ${visible(name)} model: ${visible(model)}`);

  const code = protocolDigest ? [`the protocol's code: ${protocolDigest}`] : [];

  const permissions = permissionsOfSettings(project).map(
    ([name, value]) => `${name}: ${visible(value)}`,
  );

  return [...settings.sort(), ...code, ...servers.sort(), ...models.sort(), ...permissions];
}

/** A protocol runs outside the sandbox, so trust is in its code and not in its name. */
export async function withProtocolDigest(project: Project, root: string): Promise<Project> {
  if (!project.config.protocol) return project;

  const { digestOf } = await import('./protocol-file.ts');
  const digest = await digestOf(resolve(root, project.config.protocol)).catch(() => undefined);
  return { ...project, protocolDigest: digest ? `sha256 ${digest}` : 'it cannot be read' };
}

/** The project as it may be used without trust. Deny rules stay. */
export function withoutSensitiveParts(
  project: Project,
  mayName: MayName = isListedClaude,
): Project {
  const config = Object.fromEntries(
    Object.entries(project.config).filter((setting) => isHarmless(setting, mayName)),
  );
  const roles = project.roles.map((role) =>
    choosesAProvider(role, mayName) ? { ...role, model: undefined } : role,
  );
  return {
    ...project,
    ...withoutPermissions(project),
    config,
    roles,
    protocolDigest: undefined,
    mcpServers: {},
  };
}

/** Whether the user has trusted exactly these sensitive parts here. True when there are none. */
export function isTrusted(home: string, repositoryCommonDir: string, project: Project): boolean {
  if (sensitiveParts(project).length === 0) return true;
  return trustedDigests(recordPath(home, repositoryCommonDir)).includes(trustDigestOf(project));
}

export function trust(home: string, repositoryCommonDir: string, project: Project): void {
  const path = recordPath(home, repositoryCommonDir);
  const digests = [...new Set([trustDigestOf(project), ...trustedDigests(path)])];

  makePrivateDirectory(dirname(path));
  writeJsonFile(path, { digests: digests.slice(0, REMEMBERED_VERSIONS) });
}

/** A role's model at the Messages API is judged when a run starts, with or without trust. */
function choosesAProvider({ model, isUsers }: Role, mayName: MayName): boolean {
  if (!model || isUsers) return false;
  return isAgent(model) || (providerOf(model) !== 'anthropic' && !mayName(model));
}

function isHarmless([name, value]: [string, unknown], mayName: MayName): boolean {
  if (name === 'model' || name === 'leadModel')
    return !isAgent(String(value)) && mayName(String(value));
  return HARMLESS.some((harmless) => harmless === name) || (name === 'sandbox' && value === 'auto');
}

/** JSON in which no character can move the cursor, reorder text or hide from the reader. */
export function visible(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\p{C}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** Deny rules count too: an allow rule that was trusted is wider once one of them goes. */
function trustDigestOf(project: Project): string {
  const deny = [...(project.config.deny ?? []), ...limitsOfSettings(project)];
  const content = JSON.stringify([sensitiveParts(project), deny]);
  return createHash('sha256').update(content).digest('hex');
}

function recordPath(home: string, repositoryCommonDir: string): string {
  return join(home, 'trust', `${repositoryKey(repositoryCommonDir)}.json`);
}

function trustedDigests(path: string): string[] {
  return readJsonFile(path, recordSchema)?.digests ?? [];
}
