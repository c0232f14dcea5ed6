import { UsageError } from '../../machines/shared/errors.ts';
import { faultIn, wordsOf } from './pattern.ts';

/** What a command rule is about: running at all, or running with more reach. */
export type Scope = 'bash' | 'network' | 'host';

export type Rule =
  /** Without a pattern, it covers every command. */
  | { scope: Scope; text: string; pattern?: string[] }
  /** `name` is a server or one of its tools, in lower case. */
  | { scope: 'mcp'; text: string; name: string }
  /** `name` is a tool that a program added, in lower case. */
  | { scope: 'tool'; text: string; name: string }
  /** `host` is a name, an address, `*.example.com` or `*`. Without a port, it covers every port. */
  | { scope: 'domain'; text: string; host: string; port?: number };

const COMMAND_RULE = /^(bash|network|host)\s*(?:\((.*)\))?$/is;
const MCP_RULE = /^(mcp__[a-z\d][\w.-]*?)(?:__\*)?$/i;
const TOOL_RULE = /^tool\s*\(\s*([\w-]+)\s*\)$/i;
const DOMAIN_RULE = /^domain\s*\(\s*(.*?)\s*\)$/is;
const HOST = /^(\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

export function parseRule(source: string): Rule {
  const text = source.trim();

  const name = MCP_RULE.exec(text)?.[1];
  if (name && !name.endsWith('__')) return { scope: 'mcp', text, name: name.toLowerCase() };

  const tool = TOOL_RULE.exec(text)?.[1];
  if (tool) return { scope: 'tool', text, name: tool.toLowerCase() };

  const domain = DOMAIN_RULE.exec(text)?.[1];
  if (domain !== undefined) return domainRule(text, domain);

  const [, kind, pattern] = COMMAND_RULE.exec(text) ?? [];
  if (!kind) {
    throw new UsageError(
      `${JSON.stringify(text)} is not a rule. Write Bash, Network or Host, alone or with a ` +
        'pattern as in "Bash(npm test *)", or Domain(host), mcp__server, mcp__server__tool or Tool(name).',
    );
  }

  const scope = kind.toLowerCase() as Scope;
  if (pattern === undefined || pattern.trim() === '*') return { scope, text };

  const fault = faultIn(pattern);
  if (fault) throw new UsageError(`${JSON.stringify(text)} is not a rule: ${fault}.`);

  return { scope, text, pattern: wordsOf(pattern) };
}

function domainRule(text: string, domain: string): Rule {
  const [, host, port] = HOST.exec(domain) ?? [];
  if (!host) {
    throw new UsageError(
      `${JSON.stringify(text)} is not a rule. Name a host with no scheme or path, as in "Domain(example.com)" or "Domain(*.example.com)".`,
    );
  }
  return { scope: 'domain', text, host: host.toLowerCase(), port: port ? Number(port) : undefined };
}
