package main

type searchCmd struct{}
