import type { Effect } from '../../../machines/shared/effects.ts';
import type { EffectContext } from './context.ts';

/** The tool that an effect is about, with the model's arguments or those that a hook put in their place. */
export function actionOf(
  {
    agent,
    call,
    name,
    input,
  }: Effect<'tool.judge' | 'tool.run' | 'tool.preHook' | 'tool.postHook'>,
  { toolbox, conversations }: EffectContext,
) {
  return toolbox.action(name, input ?? conversations.of(agent).toolInput(call));
}
