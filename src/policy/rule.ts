import { posix } from 'node:path';
import { UsageError } from '../../machines/shared/errors.ts';
import { faultIn, tokensOf, wordsOf } from './pattern.ts';

/** What a command rule is about: running at all, or running with more reach. */
export type Scope = 'bash' | 'network' | 'host';

export interface PathRule {
  scope: 'read' | 'edit';
  text: string;
  /** Where `glob` starts. */
  from: 'repository' | 'home' | 'system';
  glob: string;
}

export type Rule =
  | PathRule
  /** A stretch of a command's text, operators included. It can only deny. */
  | { scope: 'script'; text: string; tokens: string[] }
  /** Without a pattern, it covers every command. */
  | { scope: Scope; text: string; pattern?: string[] }
  /** `name` is a server or one of its tools, in lower case. `*` in it is any text. */
  | { scope: 'mcp'; text: string; name: string }
  /** `name` is a tool that a program added, in lower case. */
  | { scope: 'tool'; text: string; name: string }
  /** `host` is a name, an address, `*.example.com` or `*`. Without a port, it covers every port. */
  | { scope: 'domain'; text: string; host: string; port?: number };

const COMMAND_RULE = /^(bash|network|host)\s*(?:\((.*)\))?$/is;
const MCP_RULE = /^(mcp__[a-z\d*][\w.*-]*?)(?:__\*)?$/i;
const PATH_RULE = /^(read|edit)\s*(?:\(\s*(.*?)\s*\))?$/is;
const SCRIPT_RULE = /^script\s*\(\s*(\S.*)\)$/is;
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

  const [, access, path = '**'] = PATH_RULE.exec(text) ?? [];
  if (access) return pathRule(text, access.toLowerCase() as PathRule['scope'], path);

  const script = SCRIPT_RULE.exec(text)?.[1];
  if (script) return { scope: 'script', text, tokens: tokensOf(script.replace(/:\*$/, '*')) };

  const [, kind, pattern] = COMMAND_RULE.exec(text) ?? [];
  if (!kind) {
    throw new UsageError(
      `${JSON.stringify(text)} is not a rule. Write Bash, Network or Host, alone or with a ` +
        'pattern as in "Bash(npm test *)", or Read(glob), Edit(glob), Domain(host), mcp__server, mcp__server__tool or Tool(name).',
    );
  }

  const scope = kind.toLowerCase() as Scope;
  if (pattern === undefined || pattern.trim() === '*') return { scope, text };

  const fault = faultIn(pattern);
  if (fault) throw new UsageError(`${JSON.stringify(text)} is not a rule: ${fault}.`);

  return { scope, text, pattern: wordsOf(pattern) };
}

/** Claude Code's spellings. As in .gitignore, a lone name counts at any depth. */
function pathRule(text: string, scope: PathRule['scope'], path: string): PathRule {
  const [, start = '', rest = ''] = /^(\/\/|~\/|~$|\.?\/)?(.*)$/s.exec(path) ?? [];
  const from = start === '//' ? 'system' : start.startsWith('~') ? 'home' : 'repository';
  const glob = posix.normalize(`./${rest}`).replace(/(\/\*\*)*\/?$/, '');

  if (path === '' || /^(!|\.\.(\/|$))/.test(glob)) {
    throw new UsageError(
      `${JSON.stringify(text)} is not a rule. Name the paths to close, with no ! or .., as in "Read(./private/**)", "Read(~/.ssh/**)" or "Edit(//etc/**)".`,
    );
  }
  if (glob === '.') return { scope, text, from, glob: '**' };
  return { scope, text, from, glob: start || glob.includes('/') ? glob : `**/${glob}` };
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
