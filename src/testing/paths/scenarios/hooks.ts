import type { Hook } from '../../../../machines/shared/hooks.ts';
import { ann, annAtWork, ends, lead, oneOf, read, restart, write } from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import { askForPlan, ls } from './parts.ts';

const hookFor = (event: Hook['event']) => ({
  hooks: [{ event, matcher: '', command: 'hook', timeoutMs: 1000 }],
});

export const hookScenarios: Record<string, ScriptedScenario> = {
  'a hook looks at a call before it runs': {
    settings: hookFor('PreToolUse'),
    given: [annAtWork],
    threads: [
      [
        oneOf(ann.calls(read), ann.calls(write), ann.calls(ls)),
        oneOf(
          ends('tool.preHook'),
          ...(['deny', 'ask', 'stop'] as const).map((as) => ends('tool.preHook', as)),
          restart(),
        ),
      ],
    ],
    slow: ['tool.preHook'],
  },

  "a hook's yes does not open the plan gate": {
    settings: hookFor('PreToolUse'),
    given: [annAtWork, ann.calls(write, write)],
    threads: [[lead.calls(askForPlan), ends('tool.preHook')]],
    slow: ['tool.preHook'],
  },

  'a hook looks at a result': {
    settings: hookFor('PostToolUse'),
    given: [annAtWork, ann.calls(write)],
    threads: [
      [
        oneOf(
          ends('tool.postHook'),
          ...(['deny', 'stop'] as const).map((as) => ends('tool.postHook', as)),
          restart(),
        ),
      ],
    ],
    slow: ['tool.postHook'],
  },
};
