package main

type piCmd struct{}
