import * as z from 'zod';
import type { Hook } from '../../machines/shared/hooks.ts';
import { listOf, shellQuoted } from '../../machines/shared/text.ts';
import { PROJECT_SETTINGS, type SettingsFile } from './claude-settings.ts';
import type { ProjectFiles } from './files.ts';
import { checked, readJson, skippingFaults, type Warn } from './reading.ts';

const EVENTS = ['PreToolUse', 'PostToolUse', 'TaskCompleted'] as const;
const DEFAULT_TIMEOUT_S = 600;

const matcherSchema = z
  .string()
  .trim()
  .transform((text) => (text === '*' ? '' : text))
  .refine(isRegExp, 'is not a regular expression');

const groupsSchema = z.array(z.unknown(), 'must be a list');
const groupSchema = z.object({ matcher: matcherSchema.nullish(), hooks: groupsSchema });
const hookSchema = z.object({
  type: z.literal('command', 'only "command" hooks are supported'),
  command: z.string().trim().min(1),
  args: z.array(z.string()).optional(),
  if: z.string().optional(),
  // A slip here must not cost the user a guard.
  timeout: z.preprocess((given) => given ?? DEFAULT_TIMEOUT_S, z.coerce.number().positive()),
  async: z.literal(false, 'a hook cannot run in the background').optional(),
});
const eventsSchema = z.record(z.string(), z.unknown());
const fileSchema = z.object({ hooks: eventsSchema.nullish() });

function isRegExp(text: string): boolean {
  try {
    return Boolean(new RegExp(text));
  } catch {
    return false;
  }
}

/** The hooks of the commit that `committed` reads. It warns of all others in the settings. */
export async function loadHooks(
  committed: ProjectFiles,
  settings: SettingsFile[],
  warn: Warn,
): Promise<Hook[]> {
  if (settings.findLast((file) => file.disablesHooks !== undefined)?.disablesHooks) return [];

  const file = await skippingFaults(readJson(committed, PROJECT_SETTINGS, fileSchema), warn);
  const events = file?.hooks ?? {};

  for (const { path, hooks } of settings) {
    const written = eventsSchema.safeParse(hooks).data ?? {};
    if (Object.keys(written).length === 0) continue;

    if (path !== PROJECT_SETTINGS) {
      warn(`Not supported: the hooks of ${path}. Only those committed in ${PROJECT_SETTINGS} run.`);
    } else if (JSON.stringify(written) !== JSON.stringify(events)) {
      warn(
        `The hooks of ${path} differ from those of the base commit, which are the ones that run.`,
      );
    }
  }

  const others = Object.keys(events).filter((name) => !EVENTS.some((event) => event === name));
  if (others.length > 0) warn(`Not supported: ${PROJECT_SETTINGS}: hooks for ${listOf(others)}.`);

  const hooks: Hook[] = [];
  for (const event of EVENTS) hooks.push(...(await hooksOf(event, events[event] ?? [], warn)));
  return hooks;
}

async function hooksOf(event: Hook['event'], groups: unknown, warn: Warn): Promise<Hook[]> {
  const source = `${PROJECT_SETTINGS}: hooks.${event}`;
  const take = <T>(schema: z.ZodType<T>, value: unknown) =>
    skippingFaults((async () => checked(source, schema, value))(), warn);

  const hooks: Hook[] = [];
  for (const written of (await take(groupsSchema, groups)) ?? []) {
    const group = await take(groupSchema, written);

    for (const entry of group?.hooks ?? []) {
      const hook = await take(hookSchema.pick({ type: true }), entry).then(
        (isCommand) => isCommand && take(hookSchema, entry),
      );
      if (!hook) continue;

      hooks.push({
        event,
        matcher: event === 'TaskCompleted' ? '' : (group?.matcher ?? ''),
        ...(hook.if && { condition: hook.if }),
        command: hook.args ? [hook.command, ...hook.args].map(asWord).join(' ') : hook.command,
        timeoutMs: hook.timeout * 1000,
      });
    }
  }
  return hooks;
}

/** With `args` there is no shell, and only the project's folder is filled in. */
function asWord(text: string): string {
  return text
    .split(/\$\{CLAUDE_PROJECT_DIR\}/)
    .map(shellQuoted)
    .join('"$CLAUDE_PROJECT_DIR"');
}
