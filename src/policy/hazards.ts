const READS_STASH = new Set(['list', 'show', '--help', '-h']);

/** Why these commands would harm other agents or the user, whatever the rules allow. */
export function hazardIn(commands: string[][], isContained: boolean): string | undefined {
  if (commands.some(changesStash)) {
    return (
      'What is in a stash would not be handed in, so git stash is refused. To set changes aside, ' +
      'use: git diff > "$TMPDIR/work.patch" && git apply -R "$TMPDIR/work.patch". ' +
      'To see a file as it was, use git show HEAD:path.'
    );
  }

  if (!isContained && killsByName(commands)) {
    return (
      "Killing by name could end the user's or another agent's processes. " +
      'Stop a background command with bash_output, or kill an id that you got from $!.'
    );
  }

  return undefined;
}

function changesStash([program, subcommand, action = 'push']: string[]): boolean {
  return program === 'git' && subcommand === 'stash' && !READS_STASH.has(action);
}

function killsByName(commands: string[][]): boolean {
  const runs = (...names: string[]) => commands.some(([program = '']) => names.includes(program));

  return runs('pkill', 'killall') || (runs('kill') && runs('pgrep', 'pidof'));
}
