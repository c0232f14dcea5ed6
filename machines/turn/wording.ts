import type { Fault } from '../shared/model.ts';
import { STOP_AT, WARN_AT } from './progress.ts';

export const REPLY_WAS_CUT =
  'Your last response ran past the output limit and was discarded; none of its calls ran. Try again, in smaller steps if you can.';

export const LOOP_WARNING = `Your last ${WARN_AT} responses brought nothing new: no call or result that you have not had, and no change. Do something different, or say what stops you (with fail_task, if you hold a task). To wait for others, end your turn. If this goes on, you are stopped.`;

export const LOOPED = `It was stopped in a loop: ${STOP_AT} responses in a row brought nothing new, in spite of a warning.`;

export const TASK_BUDGET_SPENT = 'The task has used up its budget.';

export type Trouble = 'outage' | 'account' | 'refusal' | 'window';

function largerWindow(model: string): string {
  return `Give the server a larger context window (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM), and state its size as "window" under "prices", "${model}" in partitur.json. Then run \`partitur trust\` and \`partitur resume\`.`;
}

export function promptWasCut(model: string, counted: number): string {
  return `The server of ${model} counted only ${counted} tokens of a longer prompt, so it has silently dropped the rest. Its reply was discarded. ${largerWindow(model)}`;
}

export function pausedFor(trouble: Trouble, { message }: Fault, model: string): string {
  switch (trouble) {
    case 'outage':
      return `The model has been unavailable for too long. ${message} Run \`partitur resume\` once it is back.`;
    case 'account':
      return `${message} Then run \`partitur resume\`.`;
    case 'refusal':
      return `${message} Explain with \`partitur send lead TEXT\` and then \`partitur resume\`, or use \`partitur resume --lead-model ID\`.`;
    case 'window':
      return `${message} Shortening the conversation cannot make it fit. ${largerWindow(model)}`;
  }
}
