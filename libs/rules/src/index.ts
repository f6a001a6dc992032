export { checkRules, conditionProblem, Evaluation } from "./condition.ts";
export { drawCondition } from "./draw.ts";
export { describeRule, judge, type Judgement, type PolicyLevel, type ToolRules } from "./judge.ts";
