import { testsChangedOf } from '../../../machines/merge-queue/select.ts';
import { noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import { learntTraitsOf } from '../../../machines/turn/next-call.ts';
import { reviewerBrief } from '../../model/prompts/reviewer.ts';
import { isMissed, reviewableDiff } from '../../workspace/git/reviewable.ts';
import type { Handlers } from './context.ts';

export const reviewEffects: Handlers<'review.brief'> = {
  async 'review.brief'({ commit }, { view, branch: { repository }, workspace, denyRules }) {
    const { base } = the(view, 'run').context;
    const change = await reviewableDiff(repository, base, commit, denyRules());

    const goal = [noteOf(view, 'goal'), noteOf(view, 'followUps')].filter(Boolean).join('\n\n');
    const testsChanged = testsChangedOf(view);
    const { window } = learntTraitsOf(view, settingsOf(view).leadModel);
    const range = `${base}..${commit}`;
    const { text, cut } = reviewerBrief({ goal, range, change, testsChanged, window });

    const unread = [
      ...new Set([...cut, ...change.leftOut.filter(isMissed).map(({ file }) => file)]),
    ];
    return { type: 'BRIEFED', text: workspace.mask(text), ...(unread.length > 0 && { unread }) };
  },
};
