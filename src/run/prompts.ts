import { keep } from '../../machines/shared/outbox.ts';
import { noteOf } from '../../machines/shared/select.ts';
import { byteLength } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Cause } from '../kernel/record.ts';
import { leadPrompt } from '../model/prompts/lead.ts';
import { reviewerPrompt } from '../model/prompts/reviewer.ts';
import type { Start } from '../model/prompts/shared.ts';
import { subagentPrompt, surroundings, teammatePrompt } from '../model/prompts/teammate.ts';
import type { Project } from '../project/project.ts';
import { FORMAT_VERSION } from '../store/migrations/index.ts';
import type { RunDependencies } from './effects/context.ts';
import { type Frozen, freeze } from './frozen.ts';

function profilesOf(
  project: Project,
  start: Start,
  { toolbox, workspace }: RunDependencies,
): Frozen['profiles'] {
  const instructions = workspace.mask(project.instructions);
  const commands = workspace.mask(surroundings(start));
  const profile = (name: keyof Frozen['profiles'], system: string) => ({
    system,
    tools: toolbox.offeredTo(name),
  });

  return {
    lead: profile('lead', workspace.mask(leadPrompt(project, start))),
    teammate: profile('teammate', teammatePrompt(instructions, 'write', commands)),
    reader: profile('reader', teammatePrompt(instructions, 'read')),
    subagent: profile('subagent', subagentPrompt(instructions)),
    reviewer: profile('reviewer', reviewerPrompt(instructions)),
  };
}

/** Freezes this release's prompts and tools for the run. */
export function fixPrompts(
  fixed: Omit<Frozen, 'profiles'>,
  project: Project,
  start: Start,
  dependencies: RunDependencies,
): Cause[] {
  const profiles = profilesOf(project, start, dependencies);
  const sizes = Object.values(profiles).map((profile) => byteLength(JSON.stringify(profile)));

  return [
    freeze({ ...fixed, profiles }),
    keep('rules', { version: FORMAT_VERSION, lead: '', teammate: '' }),
    keep('prefix', Math.max(...sizes)),
  ];
}

/** Whether an older release froze them, even if its agents have since been told the new rules. */
export function hasOlderPrompts(view: View): boolean {
  const rules = noteOf(view, 'rules');
  return rules?.version !== FORMAT_VERSION || rules.lead + rules.teammate !== '';
}
