import { testsChangedOf } from '../../../machines/merge-queue/select.ts';
import { noteOf, the } from '../../../machines/shared/select.ts';
import { reviewerBrief } from '../../model/prompts/reviewer.ts';
import { diffBetween } from '../../workspace/git/land.ts';
import { changedFiles } from '../../workspace/git/repository.ts';
import type { Handlers } from './context.ts';

export const reviewEffects: Handlers<'review.brief'> = {
  async 'review.brief'({ commit }, { view, branch: { repository }, workspace }) {
    const { base } = the(view, 'run').context;
    const [files, diff] = await Promise.all([
      changedFiles(repository, base, commit),
      diffBetween(repository, base, commit),
    ]);

    const goal = [noteOf(view, 'goal'), noteOf(view, 'followUps')].filter(Boolean).join('\n\n');
    const testsChanged = testsChangedOf(view);
    const brief = reviewerBrief({ goal, range: `${base}..${commit}`, files, testsChanged, diff });
    return { type: 'BRIEFED', text: workspace.mask(brief) };
  },
};
