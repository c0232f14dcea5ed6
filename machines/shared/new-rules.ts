export function newRules(rules: string): string {
  return `Partitur was upgraded during this run. Where your instructions differ, this holds: ${rules}`;
}

/** The first words of a conversation, with the rules that the frozen prompt lacks. */
export function withNewRules(text: string, rules: string | undefined): string {
  return rules ? `${text}\n\n${newRules(rules)}` : text;
}
