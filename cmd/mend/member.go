package main

type memberCmd struct{}
