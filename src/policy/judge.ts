import { hazardIn } from './hazards.ts';
import { invocationsOf } from './invocations.ts';
import { matches, tokensOf } from './pattern.ts';
import { parseRule, type Rule, type Scope } from './rule.ts';
import { readScript, type Script } from './script.ts';

export interface CommandOperation {
  tool: 'bash';
  command: string;
  access?: 'network' | 'host' | undefined;
}

/** A command, a program's tool, or an MCP tool under its full name, such as `mcp__server__tool`. */
export type Operation = CommandOperation | { tool: string };

export interface Policy {
  allow: readonly string[];
  deny: readonly string[];
  containment: 'sandboxed' | 'off' | 'unavailable';
}

export type Judgement =
  { verdict: 'allow' | 'ask' | 'noSandbox' } | { verdict: 'deny'; reason: string };

type CommandRule = Extract<Rule, { scope: Scope }>;

/** Host access includes the network, so a rule against the network holds for it too. */
const DENYING_SCOPES = {
  none: ['bash'],
  network: ['bash', 'network'],
  host: ['bash', 'network', 'host'],
} satisfies Record<string, Scope[]>;

const UNSETTLED = { sandboxed: 'allow', off: 'ask', unavailable: 'noSandbox' } as const;

export async function judge(operation: Operation, policy: Policy): Promise<Judgement> {
  return 'command' in operation ? judgeCommand(operation, policy) : judgeTool(operation, policy);
}

async function judgeCommand(operation: CommandOperation, policy: Policy): Promise<Judgement> {
  const { access } = operation;
  const script = await readScript(operation.command);

  const reason = await objectionTo(operation, script, policy);
  if (reason) return { verdict: 'deny', reason };

  // Without a sandbox every command has full reach, so asking for it needs no rule of its own.
  const scopes: Scope[] = access ? [access] : [];
  if (policy.containment !== 'sandboxed') scopes.push('bash');

  if (covers(rulesOf(policy.allow, scopes), script)) return { verdict: 'allow' };
  return { verdict: access ? 'ask' : UNSETTLED[policy.containment] };
}

async function objectionTo(
  operation: CommandOperation,
  script: Script,
  policy: Policy,
): Promise<string | undefined> {
  const { access } = operation;
  const { commands, isComplete } = await invocationsOf(script);
  const rules = rulesOf(policy.deny, DENYING_SCOPES[access ?? 'none']);

  const broken = ruleAgainst(operation, commands, policy.deny);
  if (broken) return forbiddenBy(broken);

  if (rules.length > 0 && !isComplete) {
    return "The command cannot be checked against the user's rules. Fix its syntax or simplify it.";
  }

  return hazardIn(commands, policy.containment === 'sandboxed' && access !== 'host');
}

/** The first of these rules that any part of the operation fits. */
export async function brokenRule(
  operation: Operation,
  texts: readonly string[],
): Promise<Rule | undefined> {
  if (texts.length === 0) return undefined;
  if (!('command' in operation)) return ruleFor(operation.tool, texts);

  const { commands } = await invocationsOf(await readScript(operation.command));
  return ruleAgainst(operation, commands, texts);
}

function ruleAgainst(
  { command, access }: CommandOperation,
  commands: string[][],
  texts: readonly string[],
): Rule | undefined {
  const isInText = (rule: Rule) =>
    rule.scope === 'script' && matches(['*', ...rule.tokens, '*'], ['', ...tokensOf(command)]);

  return (
    rulesOf(texts, DENYING_SCOPES[access ?? 'none']).find(
      ({ pattern }) => !pattern || commands.some((words) => matches(pattern, words)),
    ) ?? texts.map(parseRule).find(isInText)
  );
}

function covers(rules: CommandRule[], { parts, isPlain }: Script): boolean {
  if (rules.some((rule) => !rule.pattern)) return true;
  if (!isPlain || parts.length === 0) return false;

  return parts.every(({ assignments, words }) =>
    rules.some(({ pattern }) => pattern && matches(pattern, [...assignments, ...words])),
  );
}

function ruleFor(tool: string, texts: readonly string[]): Rule | undefined {
  const name = tool.toLowerCase();
  const applies = (rule: Rule) =>
    ('name' in rule && matches([rule.name], [name])) ||
    (rule.scope === 'mcp' && matches([`${rule.name}__*`], [name]));

  return texts.map(parseRule).find(applies);
}

function judgeTool({ tool }: { tool: string }, policy: Policy): Judgement {
  const broken = ruleFor(tool, policy.deny);
  if (broken) return { verdict: 'deny', reason: forbiddenBy(broken) };

  return { verdict: ruleFor(tool, policy.allow) ? 'allow' : 'ask' };
}

function rulesOf(texts: readonly string[], scopes: Scope[]): CommandRule[] {
  return texts
    .map(parseRule)
    .filter((rule): rule is CommandRule => scopes.some((scope) => scope === rule.scope));
}

export function forbiddenBy(rule: Rule): string {
  return `The user's rule ${rule.text} forbids this. Do without it, or report that you need it.`;
}
