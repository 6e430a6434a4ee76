package main

type packCmd struct{}
