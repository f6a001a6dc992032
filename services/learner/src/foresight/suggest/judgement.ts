// How much each kind of evidence counts. It starts from priors, and is fitted to each tenant's own work.
import {
  ALONE_PRIOR,
  type AloneFeatures,
  IN_COMPANY_PRIOR,
  type InCompanyFeatures,
  judgeAlone,
  judgeInCompany,
} from "./choose-tools.ts";
import { LINK_PRIOR, type LinkFeatures, pairsOf } from "./link-tools.ts";
import { fitLogistic } from "./logistic.ts";
import type { Precedent } from "./precedents.ts";
import { type Knowledge, read, type Request } from "./reading.ts";

export interface Judgement {
  readonly alone: AloneFeatures;
  readonly inCompany: InCompanyFeatures;
  readonly links: LinkFeatures;
}

export const PRIOR_JUDGEMENT: Judgement = {
  alone: ALONE_PRIOR,
  inCompany: IN_COMPANY_PRIOR,
  links: LINK_PRIOR,
};

/** A precedent that is asked again, to see which evidence would have led to it. */
export type Lesson = Precedent & Request;

const FOLDS = 8;
const LESSON_TOOLS_MAX = 10;

/** `knowledgeWithout` gives what would be known had those lessons never run, so that none finds itself. */
export function fitJudgement(
  lessons: readonly Lesson[],
  knowledgeWithout: (hidden: readonly Lesson[]) => Knowledge,
): Judgement {
  const folds = Map.groupBy(lessons, (_, at) => at % FOLDS).values();
  const cases = [...folds].flatMap((fold) => {
    const knowledge = knowledgeWithout(fold);
    return fold.map((lesson) => ({ lesson, knowledge, reading: read(lesson, knowledge) }));
  });
  type Case = (typeof cases)[number];
  const labelled = <Evidence>(judge: (each: Case) => { tool: { id: string }; features: Evidence }[]) =>
    cases.flatMap((each) =>
      judge(each).map(({ tool, features }) => ({ features, isTrue: each.lesson.tools.includes(tool.id) })),
    );

  const alone = fitLogistic(
    ALONE_PRIOR,
    labelled(({ reading, knowledge }) => judgeAlone(reading, knowledge, ALONE_PRIOR)),
  );
  const inCompany = fitLogistic(
    IN_COMPANY_PRIOR,
    labelled(({ reading, knowledge }) =>
      judgeInCompany(judgeAlone(reading, knowledge, alone), reading, knowledge, IN_COMPANY_PRIOR),
    ),
  );
  const pairs = cases.flatMap(({ lesson, reading, knowledge }) => {
    const tools = lesson.tools.slice(0, LESSON_TOOLS_MAX).flatMap((id) => knowledge.tools.get(id) ?? []);
    return pairsOf(tools, reading, knowledge).map(({ link, features }) => ({
      features,
      isTrue: lesson.links.some(([from, to]) => from === link[0] && to === link[1]),
    }));
  });
  return { alone, inCompany, links: fitLogistic(LINK_PRIOR, pairs) };
}
