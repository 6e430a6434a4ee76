package main

type secretsCmd struct{}
