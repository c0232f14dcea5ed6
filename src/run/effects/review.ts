import { homedir } from 'node:os';
import { testsChangedOf } from '../../../machines/merge-queue/select.ts';
import { noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import { reviewerBrief } from '../../model/prompts/reviewer.ts';
import { deniedPaths, withRootedPaths } from '../../policy/paths.ts';
import { reviewableDiff } from '../../workspace/git/reviewable.ts';
import type { Handlers } from './context.ts';

export const reviewEffects: Handlers<'review.brief'> = {
  async 'review.brief'({ commit }, { view, branch: { repository }, workspace }) {
    const { base } = the(view, 'run').context;
    const deny = withRootedPaths(settingsOf(view).deny, repository.root, homedir());
    const change = await reviewableDiff(repository, base, commit, await deniedPaths(deny));

    const goal = [noteOf(view, 'goal'), noteOf(view, 'followUps')].filter(Boolean).join('\n\n');
    const testsChanged = testsChangedOf(view);
    const brief = reviewerBrief({ goal, range: `${base}..${commit}`, change, testsChanged });
    return { type: 'BRIEFED', text: workspace.mask(brief) };
  },
};
