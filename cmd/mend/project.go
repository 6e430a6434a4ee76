package main

type projectCmd struct{}
