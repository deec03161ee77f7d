apiVersion: v2
name: ticketsmith
description: A self-hosted coding agent that turns a ticket into a tested, reviewed pull request.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
