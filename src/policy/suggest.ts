import { judge, type Operation } from './judge.ts';
import { type Part, readScript } from './script.ts';

const RULE_NAMES = { none: 'Bash', network: 'Network', host: 'Host' };

/** Openings that say what a command does, whatever arguments follow. */
const TELLING_OPENINGS = [
  /^(npm|pnpm|yarn|bun) (run [\w:.-]+|test|install|ci|add)(?= |$)/,
  /^(cargo|go|dotnet) (build|test|check|clippy|vet|fmt|fetch)(?= |$)/,
  /^git (status|diff|log|show)(?= |$)/,
  /^(npx |uv run |python3? -m )?(pytest|vitest|jest|tsc|eslint|ruff|mypy)(?= |$)/,
  /^(pip3? install|node --test)(?= |$)/,
];

/** The narrow rule to offer as "allow this for this run", if one rule can cover the operation. */
export async function suggestRule(operation: Operation): Promise<string | undefined> {
  if (!('command' in operation)) {
    return operation.tool.startsWith('mcp__') ? operation.tool : `Tool(${operation.tool})`;
  }

  const [first] = (await readScript(operation.command)).parts;
  const pattern = first && patternFor(first);
  if (!pattern) return undefined;

  const rule = `${RULE_NAMES[operation.access ?? 'none']}(${pattern})`;
  const { verdict } = await judge(operation, { allow: [rule], deny: [], containment: 'off' });

  return verdict === 'allow' ? rule : undefined;
}

function patternFor({ assignments, words }: Part): string | undefined {
  const all = [...assignments, ...words];
  const exact = all.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word}'`)).join(' ');

  const [opening] = TELLING_OPENINGS.flatMap((known) => known.exec(exact)?.[0] ?? []);
  if (opening) return `${opening} *`;

  // In a rule `*` would be a wildcard, and an expansion could mean something else next time.
  return all.some((word) => /[*$`'\p{Cc}]/u.test(word)) ? undefined : exact;
}
