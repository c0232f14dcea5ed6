import * as z from 'zod';
import { isAgent, METERED_PROVIDERS } from '../../machines/shared/agents.ts';
import { EFFORTS } from '../../machines/shared/model.ts';
import { modelId } from '../../machines/shared/model-ids.ts';
import { DEFAULT_LEAD_MODEL, DEFAULT_MODEL } from '../../machines/shared/prices.ts';
import { DURATION_HINT, DURATION_PATTERN, isDuration } from './duration.ts';

/** What the API charges for a five-minute cache write and for a cache read, relative to input. */
const CACHE_WRITE_FACTOR = 1.25;
const CACHE_READ_FACTOR = 0.1;

/** With less, nearly every call would be followed by a summary. */
const LEAST_COMPACT_AT = 10_000;

const text = z.string().trim().regex(/\S/, 'must not be blank');
const model = text.overwrite(modelId);
const count = z.int().positive();
const variable = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w*$/, "expected a variable's name alone. Set its value in your shell")
  .refine((name) => !/^ANTHROPIC_/i.test(name), "the model's own variables are never passed on");
const port = z.int().min(1).max(65_535);
const dollars = z.number().positive();
const rate = z.number().nonnegative();
const duration = z
  .string(`expected ${DURATION_HINT}`)
  .refine(isDuration, `expected ${DURATION_HINT}`)
  .meta({ pattern: DURATION_PATTERN.source });

const modelEntry = z
  .strictObject({
    input: rate.describe('Dollars per million input tokens.'),
    output: rate.describe('Dollars per million output tokens.'),
    cacheWrite: rate.describe('Per million written to the cache. 1.25 × input if unset.'),
    cacheRead: rate.describe('Per million read from the cache. 0.1 × input if unset.'),
    window: count.describe('Tokens that a prompt and its reply may have together.'),
    maxOutput: count.describe('Tokens that one reply may have.'),
  })
  .partial()
  .superRefine(({ window, maxOutput, ...rates }, context) => {
    const onlyLimits = (window ?? maxOutput) && Object.values(rates).every((r) => r === undefined);
    if (onlyLimits) return;

    for (const name of ['input', 'output'] as const) {
      if (rates[name] !== undefined) continue;
      const message = 'is missing. A price has both input and output';
      context.addIssue({ code: 'custom', path: [name], message });
    }
  })
  .transform(({ cacheWrite, cacheRead, ...entry }) => ({
    ...entry,
    ...(entry.input !== undefined && {
      cacheWrite: cacheWrite ?? entry.input * CACHE_WRITE_FACTOR,
      cacheRead: cacheRead ?? entry.input * CACHE_READ_FACTOR,
    }),
  }));

const NAME_HINT = 'expected a name of letters, digits, "-" and "_", such as "codex"';

/** Two spellings of one name would silently replace each other. */
function byAgentName<Value extends z.ZodType>(value: Value) {
  const folded = (name: string) => name.toLowerCase();

  return z
    .record(z.string().regex(/^[A-Za-z][\w-]{0,39}$/), value, {
      error: ({ code }) => (code === 'invalid_key' ? NAME_HINT : undefined),
    })
    .refine(
      (record) => new Set(Object.keys(record).map(folded)).size === Object.keys(record).length,
      'has a name twice, in different letter case',
    )
    .overwrite(
      (record) =>
        Object.fromEntries(
          Object.entries(record).map(([name, entry]) => [folded(name), entry]),
        ) as typeof record,
    );
}

const word = z.string().regex(/^[^\0]*$/, 'must not hold a NUL character');

const agentEntry = z
  .strictObject({
    command: text.describe('The program: a name on the PATH, or a path. No shell reads it.'),
    args: z.array(word).describe('The arguments that make it speak the Agent Client Protocol.'),
    env: z
      .record(z.string().regex(/^[A-Za-z_]\w*$/), word)
      .describe('Variables that it gets. They are stored with the run, so put no key here.'),
    provider: z.enum(METERED_PROVIDERS).describe('Whose models it may call. By default, any.'),
    model: text.describe('The model that it uses, by its name at the provider.'),
  })
  .partial();

export type AgentEntry = z.output<typeof agentEntry>;

const team = {
  team: count.describe(
    'Approves up to this many teammates in advance. Without it, the Lead proposes a team to you.',
  ),
  model: model
    .describe("The teammates' model, or agent:NAME for an agent program.")
    .meta({ default: DEFAULT_MODEL }),
  leadModel: model
    .refine(
      (id) => !isAgent(id),
      'an agent program can only be a teammate, and not the Lead or a reviewer. Name a model here, and the program in --model',
    )
    .describe("The Lead's model.")
    .meta({ default: DEFAULT_LEAD_MODEL }),
  effort: z.enum(EFFORTS).describe('How hard teammates think. By default, the model decides.'),
  leadEffort: z.enum(EFFORTS).describe('How hard the Lead thinks. By default, the model decides.'),
  compactAt: z
    .int()
    .min(LEAST_COMPACT_AT, `expected a number of tokens, at least ${LEAST_COMPACT_AT}`)
    .describe('Tokens at which a conversation is summarised. By default, its cost decides.'),
  prices: z
    .record(model, modelEntry)
    .describe('Prices and limits by model id, in place of the built-in ones.'),
  agents: byAgentName(agentEntry).describe(
    'Agent programs, such as claude and codex, that the Lead may make teammates.',
  ),
  ownSignIn: byAgentName(z.array(text).min(1)).describe(
    'Gives an agent program a file of its own sign-in. Its dollars are then not counted.',
  ),
  protocol: text.describe('A module whose default export replaces the built-in charts.'),
};

const checks = {
  check: text.describe('The command that every merged tree must pass. By default, it is detected.'),
  noCheck: z.boolean().describe('Goes without the detected check.'),
  setup: text.describe('The command that prepares a worktree. By default, it is detected.'),
  noSetup: z.boolean().describe('Goes without the detected set-up.'),
  checkTimeout: duration.describe(
    'How long a check may take. By default, ten times what it took at the start, and at least 5m.',
  ),
  protect: z.array(text).describe('Globs of more files to protect as your tests.'),
  mayChange: z.array(text).describe('Globs of protected files that any task may change.'),
  review: z.boolean().describe('Has a reviewer read the result before the run finishes.'),
};

const permissions = {
  allow: z
    .array(text)
    .describe('Rules for what needs no approval: "Bash(npm test *)", "Domain(example.com)".'),
  deny: z.array(text).describe('Rules for what is refused, whatever else allows it.'),
  sandbox: z
    .enum(['auto', 'off'])
    .describe('Whether commands run in the sandbox.')
    .meta({ default: 'auto' }),
  env: z.array(variable).describe('Names of variables to pass to commands, set-up and checks.'),
  forward: z.array(port).describe('Ports of your loopback that the sandbox may reach.'),
  onAsk: z
    .enum(['deny', 'wait'])
    .describe('What becomes of a permission request that no rule settles, while nobody watches.')
    .meta({ default: 'deny' }),
  planReviewer: z
    .enum(['lead', 'user'])
    .describe("Who reviews teammates' plans.")
    .meta({ default: 'lead' }),
  notify: text.describe(
    'A command to run when the run needs a person or ends. It reads the event on standard input.',
  ),
};

const limits = {
  budget: dollars
    .describe('Dollars that the whole run may spend, resumes included.')
    .meta({ default: 20 }),
  teamBudget: dollars.describe('Dollars that each approved team may spend.'),
  maxTokens: count.describe('Tokens that the whole run may use.'),
  maxTasks: count.describe('Tasks that the whole run may create.').meta({ default: 20_000 }),
  timeout: duration.describe('Running time after which the run pauses, such as 90m.'),
  concurrency: count.describe('Model calls in flight at once.').meta({ default: 8 }),
  maxCommands: count.describe('Commands running at once.').meta({ default: 4 }),
  taskTries: count.describe('Rejected submissions after which a task fails.').meta({ default: 3 }),
  taskBudget: dollars.describe('Dollars after which a task gets no more model calls, and fails.'),
  taskTimeout: duration.describe('Running time that one try at a task may take.'),
  maxTurns: count
    .describe('Prompts that a teammate gets if its agent program has its own sign-in.')
    .meta({ default: 50 }),
  grace: duration
    .describe('How long a teammate, or a check, may go on after it was told to stop.')
    .meta({ default: '60s' }),
  maxWait: duration
    .describe('How long to wait out a failing API before the run pauses.')
    .meta({ default: '10m' }),
  idleTimeout: duration
    .describe('How long a model call or an agent program may be silent before it is retried.')
    .meta({ default: '5m' }),
};

/** The headings under which `--help` and the manual list the settings. */
export const SETTING_GROUPS = {
  'Team and models': team,
  'Set-up and the check': checks,
  'Permissions and approvals': permissions,
  'Caps and time limits': limits,
};

/**
 * The settings of a run, as `partitur.json`, the flags and the library's options give them.
 * It only names the defaults and applies none, so that one source can be laid over another.
 */
export const configSchema = z
  .strictObject({
    $schema: z.string().describe('Where an editor finds this schema.'),
    ...team,
    ...checks,
    ...permissions,
    ...limits,
  })
  .partial();

/** A repository's file never says which of the user's sign-ins a program gets. */
export const configFileSchema = configSchema.extend({
  ownSignIn: z.never('is never taken from a file. Pass --own-sign-in NAME=PATH').optional(),
});

export type Config = z.output<typeof configSchema>;

/** Settings as a person writes them: cache prices may be left out. */
export type ConfigInput = z.input<typeof configSchema>;
