import { type JobHandler, jobHandler } from "../workers/job.ts";
import { LanguageService } from "./language-service.ts";
import { typeCheck, type TypeCheckRequest } from "./type-check.ts";

const service = new LanguageService();
// Reads the standard library now, so that no program's budget pays for it.
service.programOf(new Map([["/empty.ts", ""]])).getTypeChecker();

const handler: JobHandler = jobHandler((request: TypeCheckRequest) => typeCheck(request, service));
export default handler;
