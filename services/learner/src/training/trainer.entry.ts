import { lowerPriority, serveRequests } from "../jobs/serve-requests.ts";
import { runTrainingJob } from "./training-job.ts";

lowerPriority();
serveRequests(runTrainingJob);
