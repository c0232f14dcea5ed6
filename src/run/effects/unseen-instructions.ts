import { homedir } from 'node:os';
import { isAbsolute, posix, relative } from 'node:path';
import type { Effect } from '../../../machines/shared/effects.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import type { Conversation } from '../../model/conversation.ts';
import { withRootedPaths } from '../../policy/paths.ts';
import { withoutDenied } from '../../project/denied-files.ts';
import {
  ignoredInstructions,
  nestedInstructions,
  type UserRule,
} from '../../project/nested-instructions.ts';
import { filesAt, filesOnDisk, pathsAt } from '../../workspace/project-files.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { frozenOf } from '../frozen.ts';
import type { EffectContext } from './context.ts';

const HEADING = "[The repository's own instructions for this part of it]";

/** For each run, by its workspace. */
const lookups = new WeakMap<Workspace, { key: string; lookup: ReturnType<typeof lookupIn> }>();
/** The call that last carried each text. Reads run together, before any result is in the conversation. */
const carriers = new WeakMap<Conversation, Map<string, string>>();

async function lookupIn(root: string, base: string, rules: string[], userRules?: UserRule[]) {
  const paths = await pathsAt({ root }, base);
  const deny = withRootedPaths(rules, root, homedir());
  const committed = await nestedInstructions(
    withoutDenied(filesAt({ root }, base), deny),
    paths,
    userRules,
  );
  const ignored = ignoredInstructions(withoutDenied(filesOnDisk(root), deny), paths);

  return async (file: string) => [...(await committed(file)), ...(await ignored(file))];
}

/**
 * The instructions for `path` that the agent's conversation does not hold yet. They come from the
 * run's base and the user's checkout, so no agent writes another's. The base of a review is the change that it judges.
 */
export async function unseenInstructions(
  path: string,
  { agent, call }: Effect<'tool.run'>,
  { root, view, workspace, conversations }: EffectContext,
): Promise<string> {
  const { beginning, job, userRules } = frozenOf(view);
  if (job?.kind === 'review') return '';

  // A catch-up may change either.
  const { deny } = settingsOf(view);
  const key = JSON.stringify([beginning.base, deny]);
  const known = lookups.get(workspace);
  const lookup =
    known?.key === key ? known.lookup : lookupIn(root, beginning.base, deny, userRules);
  lookups.set(workspace, { key, lookup });

  const file = isAbsolute(path) ? relative(root, path) : posix.normalize(path);
  const sections = (await (await lookup)(file)).map((text) => workspace.mask(text).toWellFormed());
  if (sections.length === 0) return '';

  const conversation = conversations.of(agent);
  const carrier = carriers.get(conversation) ?? new Map<string, string>();
  carriers.set(conversation, carrier);

  const uncarried = sections.filter((text) => !conversation.toolInput(carrier.get(text) ?? ''));
  if (uncarried.length === 0) return '';

  const told = conversation.system + conversation.asText(Number.POSITIVE_INFINITY);
  const unseen = uncarried.filter((text) => !told.includes(text));
  for (const text of unseen) carrier.set(text, call);

  return unseen.length > 0 ? ['', HEADING, ...unseen].join('\n\n') : '';
}
