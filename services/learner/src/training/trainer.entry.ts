import { serveRequests } from "../jobs/serve-requests.ts";
import { runTrainingJob } from "./training-job.ts";

serveRequests(runTrainingJob);
