package main

type slackCmd struct{}
