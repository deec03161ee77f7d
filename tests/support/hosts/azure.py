"""A stand-in for Azure DevOps Boards and Repos."""

import base64
import html
import re
from datetime import datetime

from tests.support.hosts.project import stamp
from tests.support.hosts.stand_in import Answer, StandIn, route

APIS = "/acme/Web%20Shop/_apis"
ITEM = APIS + "/wit/workitems/{n}"
REPO = f"{APIS}/git/repositories/shop"
PULL = REPO + "/pullrequests/{n}"
STATES = {
    "New": "Proposed",
    "Active": "InProgress",
    "Resolved": "Resolved",
    "Closed": "Completed",
    "Removed": "Removed",
}
WIQL = re.compile(
    r"SELECT \[System.Id\] FROM WorkItems WHERE \[System.TeamProject\] = @project"
    r"(?: AND \[System.Tags\] CONTAINS '((?:''|[^'])*)')?(?: AND \[System.ChangedDate\] >= '([^']*)')?"
    r" ORDER BY \[System.ChangedDate\] DESC"
)


def user(name):
    return {
        "id": f"id-{name}",
        "displayName": name,
        "uniqueName": f"{name}@example.com",
        "descriptor": f"aad.{name}",
    }


def listed(items, request=None):
    if request:
        start = int(request.query.get("$skip", 0))
        items = items[start : start + int(request.query.get("$top", 100))]
    return {"count": len(items), "value": items}


def bad(message, status=400):
    return Answer(status, {"message": message})


class Azure(StandIn):
    description_files = "azure-*.json"
    undescribed = "/connectionData"
    git_path = "/acme/Web%20Shop/_git/shop"
    git_user = ""
    closing_pattern = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|completed):? +#(\d+)"
    first_state, last_state = "New", "Closed"

    def __init__(self, folder):
        super().__init__(folder)
        self.url = self.clone_url = self.origin + self.git_path
        self.variables = {"AZURE_DEVOPS_TOKEN": self.token}
        self.source = {"type": "AzureRepos", "url": self.url}
        self.tickets = {
            "type": "AzureDevOps",
            "url": f"{self.origin}/acme",
            "project": "Web Shop",
            "allowed_users": ["Owner@example.com"],
        }

    def issue_url(self, number):
        return f"{self.origin}/acme/Web%20Shop/_workitems/edit/{number}"

    def native(self, markdown):
        return "".join(f"<div>{html.escape(text)}</div>" for text in markdown.split("\n\n") if text)

    def user_of(self, authorization):
        return self.owner_of(
            base64.b64decode(authorization.removeprefix("Basic ")).decode().removeprefix(":")
        )

    def admit(self, request):
        if not request.user:
            raise Answer(203, b"<html>Azure DevOps Services | Sign In</html>", {"Content-Type": "text/html"})
        is_preview = re.search("/workItems/.*/comments|/evaluations|/connectionData", request.path)
        if not request.query.get("api-version", "").startswith("7.1-preview" if is_preview else "7.1"):
            raise bad("The requested version of the resource is under preview, or missing.")
        if (
            isinstance(request.body, list)
            and request.headers["content-type"] != "application/json-patch+json"
        ):
            raise bad("The request indicated a Content-Type which is not supported.", 415)
        if isinstance(request.body, dict) and len(request.body.get("description", "")) > 4000:
            raise bad("A description for a pull request must not be longer than 4000 characters.")

    def item_json(self, issue):
        fields = {
            "System.TeamProject": issue.get("project", "Web Shop"),
            "System.WorkItemType": "Task",
            "System.Title": issue["title"],
            "System.Description": issue["body"],
            "System.State": issue["state"],
            "System.Tags": "; ".join(issue["labels"]),
            "System.CreatedBy": user(issue["by"]),
            "System.ChangedDate": stamp(issue["updated"]),
            **issue.get("fields", {}),
        }
        return {"id": issue["number"], "fields": {name: value for name, value in fields.items() if value}}

    def comment_json(self, note):
        times = {"createdDate": stamp(note["created"]), "modifiedDate": stamp(note["updated"])}
        return {
            "id": note["id"],
            "text": note["body"],
            "format": "html",
            "createdBy": user(note["by"]),
            **times,
        }

    def remark_json(self, note):
        times = {"publishedDate": stamp(note["created"]), "lastContentUpdatedDate": stamp(note["updated"])}
        return {
            "id": note["id"],
            "content": note["body"],
            "commentType": "text",
            "author": user(note["by"]),
            **times,
        }

    def pull_json(self, pull):
        return {
            "pullRequestId": pull["number"],
            "title": pull["title"],
            "isDraft": pull["draft"],
            "status": {"open": "active", "merged": "completed"}[pull["state"]],
            "sourceRefName": f"refs/heads/{pull['branch']}",
            "targetRefName": f"refs/heads/{pull['base']}",
            "lastMergeSourceCommit": {"commitId": self.head_of(pull["branch"])},
            "mergeStatus": "succeeded",
            "creationDate": stamp(pull["created"]),
            "reviewers": [user(review["by"]) | {"vote": -5} for review in pull["reviews"]],
        } | ({"forkSource": {"name": pull["branch"]}} if pull["fork"] else {})

    @route("GET", "/acme/_apis/connectionData")
    def get_connection(self, request):
        return {"authenticatedUser": {"id": f"id-{request.user}", "providerDisplayName": request.user}}

    @route("GET", "/acme/_apis/projects/Web%20Shop/teams")
    def get_teams(self, request):
        return listed([{"id": "team"}], request)

    @route("GET", "/acme/_apis/projects/Web%20Shop/teams/team/members")
    def get_members(self, request):
        return listed([{"identity": user(name)} for name in sorted(self.writers)], request)

    @route("GET", f"{APIS}/wit/workitemtypes/Task/states")
    def get_states(self, request):
        return listed([{"name": name, "category": category} for name, category in STATES.items()])

    @route("POST", f"{APIS}/wit/wiql")
    def post_wiql(self, request):
        if not (query := WIQL.fullmatch(request.body["query"])):
            raise bad("TF51006: The query statement is not valid.")
        tag, since = query.groups()
        if since and request.query.get("timePrecision") != "true":
            raise bad("You cannot supply a time with the date when running a query using date precision.")
        found = [
            {"id": issue["number"]}
            for issue in self.newest_first()
            if (not tag or tag.replace("''", "'") in issue["labels"])
            and (not since or issue["updated"] >= datetime.fromisoformat(since))
        ]
        return {"workItems": found}

    @route("POST", f"{APIS}/wit/workitemsbatch")
    def post_batch(self, request):
        if len(request.body["ids"]) > 200:
            raise bad("VS403474: You requested more work items than the limit of 200.")
        return listed([self.item_json(self.issues[id]) for id in sorted(request.body["ids"])])

    @route("POST", APIS + r"/wit/workitems/\$Task")
    def post_item(self, request):
        fields = {step["path"].removeprefix("/fields/System."): step["value"] for step in request.body}
        issue = self.new_issue(fields["Title"], fields.get("Description", ""), request.user)
        self.change(issue, request.user, labels=list(filter(None, fields.get("Tags", "").split("; "))))
        return self.item_json(issue)

    @route("GET", ITEM)
    def get_item(self, request, number):
        issue = dict(self.found(self.issues, number))
        if "asOf" in request.query:
            as_of = datetime.fromisoformat(request.query["asOf"])
            issue |= {
                change["field"]: change["old"]
                for change in reversed(issue["changes"])
                if change["time"] > as_of
            }
            issue["updated"] = min(issue["updated"], as_of)
        return self.item_json(issue)

    @route("PATCH", ITEM)
    def patch_item(self, request, number):
        (step,) = request.body
        if step["path"] != "/fields/System.State" or step["value"] not in STATES:
            raise bad("The field 'State' contains a value that is not in the list of supported values")
        self.change(self.found(self.issues, number), request.user, state=step["value"])
        return self.get_item(request, number)

    @route("GET", f"{ITEM}/updates")
    def get_updates(self, request, number):
        updates = []
        for change in self.found(self.issues, number)["changes"]:
            fields = {"System.ChangedDate": {"newValue": stamp(change["time"])}}
            if change["field"] == "labels":
                fields["System.Tags"] = {
                    f"{end}Value": "; ".join(change[end]) for end in ("old", "new") if change[end]
                }
            updates.append(
                {"revisedBy": user(change["by"]), "revisedDate": "9999-01-01T00:00:00Z", "fields": fields}
            )
        return listed(updates, request)

    @route("GET", f"{ITEM}/comments")
    def get_comments(self, request, number):
        notes, start = (
            self.comments(self.found(self.issues, number)["number"]),
            int(request.query.get("continuationToken", 0)),
        )
        notes, end = (
            notes if request.query.get("order") == "asc" else notes[::-1],
            start + min(int(request.query["$top"]), 200),
        )
        return {"comments": list(map(self.comment_json, notes[start:end]))} | (
            {"continuationToken": str(end)} if len(notes) > end else {}
        )

    @route("POST", f"{ITEM}/comments")
    def post_comment(self, request, number):
        return self.comment_json(self.new_note(int(number), request.body["text"], request.user))

    @route("PATCH", ITEM + "/comments/{n}")
    def patch_comment(self, request, number, id):
        self.found(self.notes, id).update(body=request.body["text"], updated=self.now())
        return self.comment_json(self.notes[int(id)])

    @route("GET", REPO)
    def get_repository(self, request):
        return {"name": "shop", "isDisabled": False, "project": {"id": "project"}}

    @route("GET", f"{REPO}/pullrequests")
    def get_pulls(self, request):
        wanted = (request.query["searchCriteria.status"], request.query["searchCriteria.sourceRefName"])
        return listed(
            [
                pull
                for pull in map(self.pull_json, self.pulls())
                if (pull["status"], pull["sourceRefName"]) == wanted
            ],
            request,
        )

    @route("POST", f"{REPO}/pullrequests")
    def post_pull(self, request):
        branch, base = (
            request.body[name].partition("refs/heads/")[2] for name in ("sourceRefName", "targetRefName")
        )
        if self.open_pull(branch):
            raise bad(
                "TF401179: An active pull request for the source and target branch already exists.", 409
            )
        title, body, draft = (request.body[name] for name in ("title", "description", "isDraft"))
        return self.pull_json(self.new_pull(branch, base, title, body, draft, request.user))

    @route("GET", PULL)
    def get_pull(self, request, number):
        return self.pull_json(self.found(self.pull_requests, number))

    @route("PATCH", PULL)
    def patch_pull(self, request, number):
        self.found(self.pull_requests, number).update(
            body=request.body["description"], draft=request.body["isDraft"]
        )
        return self.get_pull(request, number)

    @route("GET", f"{PULL}/threads")
    def get_threads(self, request, number):
        threads = [
            {
                "id": id,
                "comments": list(map(self.remark_json, notes)),
                "status": "fixed" if "resolved" in notes[0] else "active",
            }
            | (
                {
                    "threadContext": {
                        "filePath": f"/{notes[0]['path']}",
                        "rightFileStart": {"line": notes[0]["line"]},
                    }
                }
                if notes[0]["path"]
                else {}
            )
            for id, notes in self.threads(int(number)).items()
        ]
        for review in self.found(self.pull_requests, number)["reviews"]:
            said = self.remark_json(review | {"updated": review["created"], "body": "voted -5"}) | {
                "commentType": "system"
            }
            properties = {
                "CodeReviewVoteResult": {"$value": "-5"},
                "CodeReviewVotedByIdentity": {"$value": "1"},
            }
            vote = {
                "properties": properties,
                "identities": {"1": user(review["by"])},
                "publishedDate": said["publishedDate"],
            }
            threads.append({"id": review["id"], "comments": [said], **vote})
        return listed(threads)

    @route("POST", f"{PULL}/threads")
    def post_thread(self, request, number):
        return {"id": self.new_note(int(number), request.body["comments"][0]["content"], request.user)["id"]}

    @route("POST", PULL + "/threads/{n}/comments")
    def post_reply(self, request, number, id):
        return self.remark_json(
            self.new_note(
                int(number), request.body["content"], request.user, self.found(self.notes, id)["id"]
            )
        )

    @route("GET", f"{PULL}/iterations")
    def get_iterations(self, request, number):
        return listed([{"id": 1}, {"id": 2}])

    @route("GET", f"{PULL}/statuses")
    def get_statuses(self, request, number):
        return listed(
            [{"id": 1, "iterationId": 1, "state": "failed", "context": {"name": "of an earlier push"}}]
        )

    @route("GET", f"{APIS}/policy/evaluations")
    def get_evaluations(self, request):
        number = request.query["artifactId"].removeprefix("vstfs:///CodeReview/CodeReviewId/project/")
        builds = [
            {"configuration": {"type": {"id": "0609b952-1397-4640-95ec-e00a01b2c241"}}}
            | {"status": "approved" if job["passed"] else "rejected"}
            | {"context": {"buildId": job["id"], "buildDefinitionName": job["name"]}}
            for job in self.found(self.pull_requests, number)["ci"]
        ]
        return listed(
            [{"configuration": {"type": {"id": "reviewers"}}, "status": "rejected"}, *builds], request
        )

    @route("GET", APIS + "/build/builds/{n}/timeline")
    def get_timeline(self, request, id):
        records = [("Job", "failed", 1), ("Task", "succeeded", 2), ("Task", "failed", 3)]
        return {
            "records": [{"type": kind, "result": result, "log": {"id": log}} for kind, result, log in records]
        }

    @route("GET", APIS + "/build/builds/{n}/logs/3")
    def get_log(self, request, id):
        return self.ci_log(id)
