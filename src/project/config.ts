import * as z from 'zod';
import { isAgent, METERED_PROVIDERS } from '../../machines/shared/agents.ts';
import { EFFORTS } from '../../machines/shared/model.ts';
import { modelId } from '../../machines/shared/model-ids.ts';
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

/**
 * The settings of a run, as `partitur.json`, the flags and the library's options give them.
 * It applies no defaults, so that one source can be laid over another.
 */
export const configSchema = z
  .strictObject({
    $schema: z.string().describe('Where an editor finds this schema.'),
    team: count.describe('Approves up to this many teammates in advance, and nothing else.'),
    check: text.describe('The command that every merged tree must pass.'),
    setup: text.describe('The command that prepares a worktree.'),
    checkTimeout: duration.describe('How long one run of a check may take.'),
    protect: z.array(text).describe("Globs of more files that count as the user's tests."),
    mayChange: z.array(text).describe('Globs of protected files that any task may change.'),
    review: z.boolean().describe('A reviewer reads the result before the run finishes.'),
    noCheck: z.boolean().describe('Goes without the detected check.'),
    noSetup: z.boolean().describe('Goes without the detected set-up.'),
    env: z.array(variable).describe('The names of variables that commands, set-up and checks get.'),
    forward: z.array(port).describe("Ports of this machine's loopback that the sandbox reaches."),
    budget: dollars.describe('Dollars that the whole run may spend, resumes included.'),
    teamBudget: dollars.describe('Dollars that one approved team may spend.'),
    maxTokens: count.describe('Tokens that the whole run may use.'),
    maxTasks: count.describe('Tasks that the whole run may create.'),
    timeout: duration.describe('Running time after which the run pauses.'),
    concurrency: count.describe('Model calls in flight at once.'),
    maxCommands: count.describe('Commands running at once.'),
    taskTries: count.describe('Rejected submissions after which a task fails.'),
    taskBudget: dollars.describe('Dollars after which a task gets no more model calls, and fails.'),
    taskTimeout: duration.describe('Running time that one try at a task may take.'),
    model: model.describe("The teammates' model, or agent:NAME for an agent program."),
    leadModel: model
      .refine(
        (id) => !isAgent(id),
        'an agent program can only be a teammate, and not the Lead or a reviewer. Name a model here, and the program in --model',
      )
      .describe("The Lead's model."),
    agents: byAgentName(agentEntry).describe('Agent programs that teammates may be, by name.'),
    ownSignIn: byAgentName(z.array(text).min(1)),
    maxTurns: count.describe('Prompts that a teammate gets whose program has its own sign-in.'),
    effort: z.enum(EFFORTS).describe('How hard teammates think.'),
    leadEffort: z.enum(EFFORTS).describe('How hard the Lead thinks.'),
    compactAt: z
      .int()
      .min(LEAST_COMPACT_AT, `expected a number of tokens, at least ${LEAST_COMPACT_AT}`)
      .describe('Tokens at which a conversation is compacted. If unset, its cost decides.'),
    allow: z.array(text).describe('Rules for calls that need no approval: "Bash(npm test *)".'),
    deny: z.array(text).describe('Rules for calls that are refused. Deny wins over allow.'),
    sandbox: z.enum(['auto', 'off']).describe('Whether commands run in the sandbox.'),
    onAsk: z.enum(['deny', 'wait']).describe('What becomes of a request that no rule settles.'),
    notify: text.describe('A command that gets the event when the run needs a person or ends.'),
    grace: duration.describe('How long a shutdown request may be pending before it is forced.'),
    planReviewer: z.enum(['lead', 'user']).describe("Who reviews teammates' plans."),
    maxWait: duration.describe('How long to wait out a failing API before the run pauses.'),
    idleTimeout: duration.describe('How long a model call may be silent before it is retried.'),
    protocol: text.describe('A module whose default export replaces the built-in charts.'),
    prices: z
      .record(model, modelEntry)
      .describe("Prices and limits by model id, in place of the catalogue's."),
  })
  .partial();

/** A repository's file never says which of the user's sign-ins a program gets. */
export const configFileSchema = configSchema.extend({
  ownSignIn: z.never('is never taken from a file. Pass --own-sign-in NAME=PATH').optional(),
});

export type Config = z.output<typeof configSchema>;

/** Settings as a person writes them: cache prices may be left out. */
export type ConfigInput = z.input<typeof configSchema>;
