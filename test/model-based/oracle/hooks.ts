import type { End } from '../../../src/verify/surroundings/choice.ts';
import { mayChangeThings } from './approvals.ts';
import { type Call, pause, type State } from './state.ts';

/** The user's hooks. They can refuse a call, and open no gate. Here each one matches every tool. */

export function hasHook(s: State, event: string, { name }: Call): boolean {
  return !name.startsWith('list_') && (s.settings.hooks ?? []).some((hook) => hook.event === event);
}

export function hookEnds(s: State, call: Call, as: End['as']): void {
  const isARead = call.name !== 'write_file' && call.name !== 'bash';
  call.hasStarted = false;
  if (as === 'stop') pause(s, 'blocked');

  if (call.step === 'tool.postHook') call.step = as ? 'error' : 'ok';
  else if (isARead) call.step = as ? 'error' : 'tool.run';
  else if ((as && as !== 'ask') || !mayChangeThings(s, call)) call.step = 'error';
  else call.step = as || call.name === 'bash' ? 'tool.judge' : 'tool.run';
}

/** A hook is a command, so it never runs twice. The tool's own result still stands. */
export function loseHook(call: Call): void {
  if (call.hasStarted && call.step === 'tool.preHook') call.step = 'error';
  if (call.hasStarted && call.step === 'tool.postHook') call.step = 'ok';
}
