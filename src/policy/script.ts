import type { Command, Redirect, SyntaxNode, Word } from 'unbash';

/** One simple command, with quotes removed. Expansions stay as they were written. */
export interface Part {
  assignments: string[];
  words: string[];
  /** Here-documents and here-strings. */
  inputs: string[];
}

export interface Script {
  /** Every simple command, however deeply nested. */
  parts: Part[];
  parses: boolean;
  /** Its parts are all that it does, so that patterns can vouch for it. */
  isPlain: boolean;
}

/**
 * Syntax that neither sets a variable nor evaluates one. The rest can run code that no part shows:
 * arithmetic and `[[ ]]` expand the `$(…)` in a variable's value, and `for` can set PATH.
 */
const PLAIN_SYNTAX = new Set<SyntaxNode['type']>([
  ...(['Script', 'Statement', 'AndOr', 'Pipeline', 'Time', 'Negation', 'Command'] as const),
  ...(['Subshell', 'BraceGroup', 'CompoundList', 'If', 'Elif', 'While', 'Redirected'] as const),
  ...(['Word', 'Literal', 'SingleQuoted', 'DoubleQuoted', 'AnsiCQuoted', 'Glob'] as const),
  ...(['SimpleExpansion', 'BraceExpansion', 'CommandExpansion', 'ProcessSubstitution'] as const),
  ...(['FileDescriptor', 'HereString', 'HereDoc', 'HereDocDelimiter', 'HereDocBody'] as const),
]);

const HARMLESS_TARGET = /^\/dev\/(null|stdout|stderr)$/;
const OUTSIDE_TARGET = /^[/~]|(^|\/)\.(\.|git)(\/|$)/i;
const CHANGES_FOLDER = new Set(['cd', 'pushd', 'popd']);

export async function readScript(source: string): Promise<Script> {
  const { parse, forEachChild } = await import('unbash');

  const nodes: SyntaxNode[] = [parse(source)];
  for (const node of nodes) forEachChild(node, (child) => void nodes.push(child));

  const parts = nodes
    .filter((node) => node.type === 'Command')
    .map(partOf)
    .filter((part) => part.assignments.length + part.words.length > 0);

  const parses = !nodes.some(isBroken);
  const movesAway = parts.some((part) => part.words.some((word) => CHANGES_FOLDER.has(word)));

  return { parts, parses, isPlain: parses && nodes.every((node) => isPlain(node, movesAway)) };
}

function partOf({ name, prefix, args, redirects }: Command): Part {
  return {
    assignments: prefix.filter((node) => node.type === 'Assignment').map(textOf),
    words: name ? [name, ...args].map(textOf) : [],
    inputs: redirects.flatMap((redirect) => {
      if (redirect.type === 'HereDoc') return redirect.body.text;
      return redirect.type === 'HereString' ? (redirect.target?.value ?? []) : [];
    }),
  };
}

function textOf(node: Command['args'][number]): string {
  if (node.type === 'Word') return node.value;

  if (node.value.type !== 'Word' || node.append || node.index) return node.text;
  return `${node.name}=${node.value.value}`;
}

function isBroken(node: SyntaxNode): boolean {
  if (node.type === 'Script') return Boolean(node.errors?.length);

  return 'script' in node && node.script === undefined;
}

function isPlain(node: SyntaxNode, movesAway: boolean): boolean {
  switch (node.type) {
    case 'Redirect':
      return staysInside(node, movesAway);
    case 'Assignment':
      return !node.index;
    case 'ParameterExpansion':
      return !node.prefix && !node.index && !node.operation;
    default:
      return PLAIN_SYNTAX.has(node.type);
  }
}

function staysInside({ operator, target }: Redirect, movesAway: boolean): boolean {
  if (!target || !isLiteral(target)) return false;
  if (operator.endsWith('&') && /^(\d+|-)$/.test(target.value)) return true;

  return HARMLESS_TARGET.test(target.value) || !(movesAway || OUTSIDE_TARGET.test(target.value));
}

function isLiteral(word: Word): boolean {
  return !/[$`*?[{(]/.test(word.text);
}
