import { claude } from './programs/claude.ts';
import { codex } from './programs/codex.ts';
import { gemini } from './programs/gemini.ts';

export const KNOWN_AGENTS = { claude, codex, gemini };

export function knownAgent(name: string) {
  return Object.entries(KNOWN_AGENTS).find(([known]) => known === name)?.[1];
}
